//! A client that speaks TLS and HTTP/2, and finds every host on loopback.

use std::path::{Path, PathBuf};
use std::process::Command;

/// Runs curl, which trusts only the authority in one file and follows no redirect.
pub struct Curl {
    authority: PathBuf,
}

/// What curl got. The status is 0 if there was no response, as when the certificate was refused.
#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub http_version: String,
    pub location: String,
    pub body: String,
}

impl Curl {
    pub fn trusting(authority: &Path) -> Self {
        Self {
            authority: authority.to_owned(),
        }
    }

    pub fn get(&self, url: &str) -> Reply {
        self.request(url, &[])
    }

    /// Sends a request with an API key and a JSON body.
    pub fn call_api(&self, key: &str, method: &str, url: &str, body: &str) -> Reply {
        let authorization = format!("Authorization: Bearer {key}");
        self.request(
            url,
            &[
                "--request",
                method,
                "--header",
                &authorization,
                "--data",
                body,
            ],
        )
    }

    /// Sends a request with further options for curl.
    pub fn request(&self, url: &str, options: &[&str]) -> Reply {
        let output = Command::new("curl")
            .args([
                "--disable",
                "--silent",
                "--noproxy",
                "*",
                "--max-time",
                "20",
                "--connect-to",
                "::127.0.0.1:",
            ])
            .args([
                "--user-agent",
                "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0",
            ])
            .args([
                "--write-out",
                "%{stderr}%{http_code} %{http_version} %header{location}",
            ])
            .arg("--cacert")
            .arg(&self.authority)
            .args(options)
            .arg(url)
            .output()
            .unwrap();
        let facts = String::from_utf8(output.stderr).unwrap();
        let facts: Vec<&str> = facts.splitn(3, ' ').collect();
        Reply {
            status: facts[0].parse().unwrap(),
            http_version: facts[1].to_owned(),
            location: facts[2].to_owned(),
            body: String::from_utf8_lossy(&output.stdout).into_owned(),
        }
    }
}
