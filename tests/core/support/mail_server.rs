//! Receives the mail that the server under test sends.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use duan_core::clients::mail::Mailer;

/// An SMTP server on loopback that takes every mail.
pub struct MailServer {
    /// A client that sends to this server.
    pub mailer: Mailer,
    /// All lines that the server has received, joined without line breaks.
    pub transcript: Arc<Mutex<String>>,
}

impl MailServer {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("smtp://{}", listener.local_addr().unwrap());
        let transcript = Arc::new(Mutex::new(String::new()));
        let server_transcript = transcript.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().map_while(Result::ok) {
                let transcript = server_transcript.clone();
                std::thread::spawn(move || serve_smtp(stream, &transcript));
            }
        });
        let mailer = Mailer::new(&url, "links@example.com".parse().unwrap()).unwrap();
        Self { mailer, transcript }
    }

    /// Returns the transcript of each connection since the last call.
    pub fn take(&self) -> Vec<String> {
        let transcript = std::mem::take(&mut *self.transcript.lock().unwrap());
        transcript
            .split("EHLO ")
            .skip(1)
            .map(str::to_owned)
            .collect()
    }
}

/// Agrees to every SMTP command, and records all that the client sends.
fn serve_smtp(mut stream: TcpStream, transcript: &Mutex<String>) {
    stream.write_all(b"220 ready\r\n").unwrap();
    let reader = BufReader::new(stream.try_clone().unwrap());
    let mut is_in_data = false;
    for line in reader.lines().map_while(Result::ok) {
        // Quoted-printable ends a line that it has wrapped with an equals sign.
        let unwrapped = line.trim_end_matches('=');
        transcript.lock().unwrap().push_str(unwrapped);
        let response = match line.as_str() {
            "DATA" => "354 go on\r\n",
            // The lines of a message get no response, until a lone dot ends it.
            text if is_in_data && text != "." => continue,
            _ => "250 ok\r\n",
        };
        is_in_data = line == "DATA";
        let _ = stream.write_all(response.as_bytes());
    }
}
