//! What the pure functions that generate and check codes (generated slugs) guarantee.

use std::collections::HashSet;

use duan_core::codes::{
    CodeFormat, CodeRequest, Codes, Ranges, SHIFT_LIMIT, Strategy as CodeStrategy, is_offensive,
};
use proptest::prelude::*;

use crate::support::seeded_config;

const BASE_62: &str = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

/// Builds a generator of sequence codes with a fixed secret. `reshape` adjusts its other settings.
fn generator(alphabet: &str, length: usize, reshape: impl FnOnce(&mut CodeFormat)) -> Codes {
    let mut shape = CodeFormat {
        alphabet: alphabet.parse().unwrap(),
        ..CodeFormat::new("secret".to_owned())
    };
    reshape(&mut shape);
    Codes::new(shape, CodeStrategy::Sequence, Some(length)).unwrap()
}

/// The settings of a generator that the property tests vary.
#[derive(Debug)]
struct ShapeSettings {
    alphabet: &'static str,
    scramble: bool,
    random_positions: &'static str,
}

impl ShapeSettings {
    /// Builds a generator with these settings, for codes of at least 7 characters.
    fn generator(&self) -> Codes {
        generator(self.alphabet, 7, |shape| {
            shape.scramble = self.scramble;
            shape.random_positions = self.random_positions.parse().unwrap();
        })
    }
}

/// Generates combinations of alphabet, scrambling and positions of random characters.
fn any_shape() -> impl Strategy<Value = ShapeSettings> {
    let alphabets = prop::sample::select(vec![
        "base62",
        "print",
        "0123456789",
        "abcdefghijklmnopqrstuvwxy",
    ]);
    let positions = prop::sample::select(vec!["none", "1,3,5", "2,8"]);
    (alphabets, any::<bool>(), positions).prop_map(|(alphabet, scramble, random_positions)| {
        ShapeSettings {
            alphabet,
            scramble,
            random_positions,
        }
    })
}

/// Generates numbers of every magnitude, where uniform ones would nearly all be huge.
fn any_number() -> impl Strategy<Value = u64> {
    (any::<u64>(), 1..64_u32).prop_map(|(number, shift)| number >> shift)
}

proptest! {
    #![proptest_config(seeded_config(300))]

    #[test]
    fn a_code_gives_back_its_number(
        shape in any_shape(),
        number in any_number(),
        length in 7..=64_usize,
        random in any::<[u32; 3]>(),
    ) {
        let codes = shape.generator();
        let code = codes.encode_number(number, length, &random).unwrap();
        prop_assert_eq!(codes.decode_number(&code), Some(number));
    }

    #[test]
    fn neighbouring_numbers_never_share_a_code(shape in any_shape(), first in any_number()) {
        let codes = shape.generator();
        let distinct: HashSet<String> = (first..first + 20)
            .map(|number| codes.encode_number(number, 7, &[0; 3]).unwrap())
            .collect();
        prop_assert_eq!(distinct.len(), 20);
    }

    #[test]
    fn codes_grow_by_one_character_just_when_a_length_is_used_up(
        shape in any_shape(),
        digits in 6..=10_u32,
    ) {
        let codes = shape.generator();
        let capacity = u64::from(codes.shape().alphabet.radix()).pow(digits);
        let random_characters = codes.shape().random_positions.count();
        let length_of = |number| {
            let code = codes.encode_number(number, 7, &[0; 3]).unwrap();
            code.len() - random_characters
        };
        let digits_and_check_character = digits as usize + 1;
        prop_assert_eq!(length_of(0), 7);
        prop_assert_eq!(length_of(capacity - 1), digits_and_check_character);
        prop_assert_eq!(length_of(capacity), digits_and_check_character + 1);
    }

    /// A scrambled code's number is first shifted up by a random amount.
    #[test]
    fn no_shift_lengthens_a_code_in_the_first_three_quarters(
        shape in any_shape(),
        digits in 6..=10_u32,
        random in any::<u64>(),
    ) {
        let codes = shape.generator();
        let capacity = u64::from(codes.shape().alphabet.radix()).pow(digits);
        let number = capacity / 4 * 3;
        let shifted = codes.shift_number(number, 7, random);
        let allowed = number..capacity.min(number + SHIFT_LIMIT);
        prop_assert!(allowed.contains(&shifted));
    }

    #[test]
    fn every_single_wrong_character_is_noticed(
        shape in any_shape(),
        number in any_number(),
        random in any::<[u32; 3]>(),
    ) {
        let codes = shape.generator();
        let alphabet = String::from(codes.shape().alphabet.clone());
        let sequence_code = codes.encode_number(number, 7, &random).unwrap();
        let random_code = codes.encode_random(&random);
        for code in [sequence_code, random_code] {
            for index in 0..code.len() {
                for character in alphabet.chars() {
                    let typed = format!("{}{character}{}", &code[..index], &code[index + 1..]);
                    let is_accepted = codes.has_valid_check_character(&typed);
                    prop_assert_eq!(is_accepted, typed == code, "{} for {}", typed, code);
                }
            }
        }
    }

    /// A lap walks once around a range in chunks, from a position that wraps at the range's end.
    #[test]
    fn a_lap_passes_every_number_of_its_range_once(
        start in 0..1000_u64,
        size in 1..200_u64,
        position in any_number(),
        chunk_size in 1..50_u64,
    ) {
        let mut numbers = Vec::new();
        let mut next_position = position;
        let range = start..start + size;
        for chunk in Ranges::chunks_of_one_cycle(&range, position, chunk_size) {
            let count = chunk.numbers.end - chunk.numbers.start;
            prop_assert_eq!(chunk.position, next_position);
            prop_assert!(count <= chunk_size);
            next_position += count;
            numbers.extend(chunk.numbers);
        }
        let expected: Vec<u64> = (position..position + size)
            .map(|position| start + position % size)
            .collect();
        prop_assert_eq!(numbers, expected);
    }
}

#[test]
fn only_one_pair_of_characters_can_be_swapped_unnoticed() {
    let codes = generator("base62", 6, |_| ());
    // A random value picks a digit by which 62nd of the `u32` range it lies in. This returns the
    // middle of the digit's part.
    let random_for = |digit: u32| (digit * 2 + 1) * (u32::MAX / (2 * 62));
    let mut unnoticed = 0;
    for higher in 0..62 {
        for lower in 0..higher {
            let mut code = codes
                .encode_random(&[7, random_for(higher), random_for(lower), 7, 7])
                .into_bytes();
            code.swap(1, 2);
            if codes.has_valid_check_character(str::from_utf8(&code).unwrap()) {
                unnoticed += 1;
            }
        }
    }
    assert_eq!(unnoticed, 1);
}

#[test]
fn unscrambled_a_number_is_written_in_base_62() {
    let codes = generator("base62", 4, |shape| shape.scramble = false);
    assert!(
        codes
            .encode_number(10_000, 4, &[])
            .unwrap()
            .starts_with("2Bi")
    );
    let all: HashSet<String> = (0..62 * 62 * 62)
        .map(|number| codes.encode_number(number, 4, &[]).unwrap())
        .collect();
    assert_eq!(all.len(), 62 * 62 * 62);
    assert!(all.iter().all(|code| code.len() == 4));
}

/// Compares two lists of codes pair by pair, and counts the positions with equal characters.
fn count_equal_characters(codes: &[String], others: &[String]) -> usize {
    codes
        .iter()
        .zip(others)
        .flat_map(|(code, other)| code.bytes().zip(other.bytes()))
        .filter(|(left, right)| left == right)
        .count()
}

#[test]
fn scrambled_neighbours_look_unrelated_and_depend_on_the_secret() {
    let first_codes = |secret: &str| -> Vec<String> {
        let codes = generator("base62", 6, |shape| shape.secret = secret.to_owned());
        (0..1000)
            .map(|number| codes.encode_number(number, 6, &[]).unwrap())
            .collect()
    };
    let codes = first_codes("one");
    let successors = &codes[1..];
    let with_other_secret = first_codes("another");
    // By chance, one character in 62 is the same: about 97 of these 6,000.
    assert!(count_equal_characters(&codes, successors) < 150);
    assert!(count_equal_characters(&codes, &with_other_secret) < 150);
}

#[test]
fn random_characters_appear_at_their_positions() {
    let codes = generator("base62", 4, |shape| {
        shape.scramble = false;
        shape.random_positions = "5,1,3".parse().unwrap();
    });
    assert!(
        codes
            .encode_number(10_000, 4, &[u32::MAX, 0, u32::MAX])
            .unwrap()
            .starts_with("Z20BZi")
    );
}

#[test]
fn hash_candidates_follow_the_recipe_and_reach_32_characters() {
    let codes = generator("base62", 6, |shape| shape.scramble = false);
    // The expected codes were computed independently, from the MD5 of "https://example.com/secret".
    assert_eq!(
        codes
            .hash_candidates("https://example.com/")
            .map(|code| code[..6].to_owned()),
        ["4Q9kks", "hUZ908", "Rl4Utg", "cgEhc8"]
    );
    let candidates: Vec<String> = (0..500)
        .flat_map(|number| codes.hash_candidates(&number.to_string()))
        .collect();
    assert!(
        candidates
            .iter()
            .all(|code| code.len() == 7 && codes.has_valid_check_character(code))
    );
    // The seventh character is the check character, which can be any of the alphabet.
    let used_characters: HashSet<char> = candidates
        .iter()
        .flat_map(|code| code[..6].chars())
        .collect();
    assert_eq!(used_characters.len(), 32);
}

#[test]
fn random_codes_use_every_character_and_grow_as_links_add_up() {
    let codes = generator("base62", 6, |shape| shape.scramble = false);
    let evenly_spread: Vec<u32> = (0..62).map(|step| step * (u32::MAX / 62) + 100).collect();
    assert!(codes.encode_random(&evenly_spread).starts_with(BASE_62));
    // A random code grows once links would fill more than a hundredth of the 62^5 codes.
    assert_eq!(
        [0, 9_161_328, 9_161_329].map(|links| codes.random_length(6, links)),
        [6, 6, 7]
    );
}

#[test]
fn a_code_that_is_hard_to_guess_has_96_bits_in_any_alphabet() {
    for (alphabet, radix) in [("base62", 62_f64), ("print", 30.0), ("0123456789", 10.0)] {
        let recipe = generator(alphabet, 7, |_| ())
            .resolve_request(CodeRequest {
                hard_to_guess: true,
                ..Default::default()
            })
            .unwrap();
        assert_eq!(recipe.strategy, CodeStrategy::Random);
        // The check character adds no entropy.
        let bits = (recipe.length - 1) as f64 * radix.log2();
        assert!((96.0..104.0).contains(&bits), "{alphabet}");
    }
}

#[test]
fn offensive_words_are_found_in_any_case_or_digits() {
    assert!(["xShITx", "5h1t00", "aaKkK9"].into_iter().all(is_offensive));
    assert!(!["shirt1", "2BiXyz"].into_iter().any(is_offensive));
}
