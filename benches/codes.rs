//! Measures how fast short codes are generated on one core, and how often the hash strategy finds
//! all of a URL's candidate codes taken.

use std::collections::HashSet;
use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use duan_core::codes::{CodeFormat, Codes, HASH_CANDIDATES, Strategy};

/// Each rate is the median of this many rounds.
const ROUNDS: usize = 5;
const CODES_PER_ROUND: u64 = 1_000_000;
/// The length of the sequence codes that are timed.
const CODE_LENGTH: usize = 6;
/// How many different hash codes there are.
const HASH_SPACE: f64 = (1 << 24) as f64;
/// How many new URLs are tried to measure the rate of collisions.
const PROBES: u64 = 1_000_000;

fn main() -> Result<(), Box<dyn Error>> {
    let scrambled_format = CodeFormat::new("benchmark".to_owned());
    let unscrambled_format = CodeFormat {
        scramble: false,
        ..scrambled_format.clone()
    };
    let unscrambled = Codes::new(unscrambled_format, Strategy::Sequence, None)?;
    let scrambled = Codes::new(scrambled_format, Strategy::Sequence, None)?;

    println!("codes a second, median of five rounds");
    report_rate("sequence, scrambled (FF1)", |number| {
        scrambled.encode_number(number, CODE_LENGTH, &[])
    });
    report_rate("sequence, unscrambled", |number| {
        unscrambled.encode_number(number, CODE_LENGTH, &[])
    });
    report_rate("hash, all four candidates", |number| {
        scrambled.hash_candidates(&example_url(number))
    });
    report_hash_collisions(&scrambled);
    Ok(())
}

/// Prints how many times a second `generate` runs.
fn report_rate<T>(name: &str, generate: impl Fn(u64) -> T) {
    let mut rates = [0.0; ROUNDS];
    for rate in &mut rates {
        let start = Instant::now();
        for number in 0..CODES_PER_ROUND {
            black_box(generate(black_box(number)));
        }
        *rate = CODES_PER_ROUND as f64 / start.elapsed().as_secs_f64();
    }
    rates.sort_by(f64::total_cmp);
    let median = rates[ROUNDS / 2];
    println!("{name:<28} {median:>10.0}");
}

/// Prints, for growing numbers of links, how often all candidates of a new URL are taken: as
/// measured, and as the formula for independent candidates predicts.
fn report_hash_collisions(codes: &Codes) {
    println!("\nlinks with hash codes   all four taken   formula");
    let mut taken = HashSet::new();
    let mut url_number = 0;
    let mut candidates_of_next_url = || {
        url_number += 1;
        codes
            .hash_candidates(&example_url(url_number))
            .map(|code| pack(&code))
    };
    for links in [1_000_000, 2_000_000, 5_000_000, 10_000_000] {
        while taken.len() < links {
            // A link takes the first of its candidates that is free.
            for code in candidates_of_next_url() {
                let was_free = taken.insert(code);
                if was_free {
                    break;
                }
            }
        }
        let mut failures = 0;
        for _ in 0..PROBES {
            let candidates = candidates_of_next_url();
            if candidates.iter().all(|code| taken.contains(code)) {
                failures += 1;
            }
        }
        let measured = 100.0 * f64::from(failures) / PROBES as f64;
        let predicted = 100.0 * (links as f64 / HASH_SPACE).powi(HASH_CANDIDATES as i32);
        println!("{links:>21} {measured:>15.4}% {predicted:>8.4}%");
    }
}

/// Packs a code's bytes into an integer, so that millions of codes take little memory.
fn pack(code: &str) -> u64 {
    code.bytes()
        .fold(0, |packed, byte| packed << 8 | u64::from(byte))
}

fn example_url(number: u64) -> String {
    format!("https://example.com/articles/{number}")
}
