//! How fast codes are made on one core, and how often the hash strategy finds no free one.

use std::collections::HashSet;
use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use duan_core::codes::{CodeFormat, Codes, HASH_CANDIDATES, Strategy};

const CODES: u64 = 1_000_000;
const HASH_SPACE: f64 = (1 << 24) as f64;
const PROBES: u64 = 1_000_000;

fn main() -> Result<(), Box<dyn Error>> {
    let shape = CodeFormat::new("benchmark".to_owned());
    let plain = Codes::new(
        CodeFormat {
            scramble: false,
            ..shape.clone()
        },
        Strategy::Sequence,
        None,
    )?;
    let scrambled = Codes::new(shape, Strategy::Sequence, None)?;

    println!("codes a second, median of five rounds");
    report_rate("sequence, scrambled (FF1)", |number| {
        scrambled.encode_number(number, 6, &[])
    });
    report_rate("sequence, unscrambled", |number| {
        plain.encode_number(number, 6, &[])
    });
    report_rate("hash, all four candidates", |number| {
        scrambled.hash_candidates(&url(number))
    });

    println!("\nlinks with hash codes   all four taken   formula");
    let (mut taken, mut next_url) = (HashSet::new(), 0);
    let mut candidates = || {
        next_url += 1;
        scrambled.hash_candidates(&url(next_url)).map(|code| {
            code.bytes()
                .fold(0_u64, |packed, byte| packed << 8 | u64::from(byte))
        })
    };
    for links in [1_000_000, 2_000_000, 5_000_000, 10_000_000] {
        while taken.len() < links {
            candidates().into_iter().any(|code| taken.insert(code));
        }
        let failures = (0..PROBES)
            .filter(|_| candidates().iter().all(|code| taken.contains(code)))
            .count();
        let formula = (links as f64 / HASH_SPACE).powi(HASH_CANDIDATES as i32);
        println!(
            "{links:>21} {:>15.4}% {:>8.4}%",
            100.0 * failures as f64 / PROBES as f64,
            100.0 * formula
        );
    }
    Ok(())
}

fn url(number: u64) -> String {
    format!("https://example.com/articles/{number}")
}

fn report_rate<T>(name: &str, make: impl Fn(u64) -> T) {
    let mut rates = [0.0; 5].map(|_| {
        let start = Instant::now();
        (0..CODES).for_each(|number| drop(black_box(make(black_box(number)))));
        CODES as f64 / start.elapsed().as_secs_f64()
    });
    rates.sort_by(f64::total_cmp);
    println!("{name:<28} {:>10.0}", rates[2]);
}
