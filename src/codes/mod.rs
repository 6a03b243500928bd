//! Short codes, as pure functions of their settings.

mod alphabet;
mod sequence;

pub use alphabet::Alphabet;
pub use sequence::Sequence;
