//! The statistics of an A/B test, which stay valid however often someone looks at them.
//!
//! Both parts use the beta-binomial mixture martingale of Robbins (1970), "Statistical methods
//! related to the law of the iterated logarithm". By Ville's inequality, the chance that it ever
//! exceeds 1/α under its hypothesis is at most α.
//!
//! If two sides are equally good, each visitor who converts is on one of them with the odds of their
//! weights. The verdict tests that, as in Lindon and Malek (2022), "Anytime-valid inference for
//! multinomial count data". It holds even if rates drift or conversions come late.

/// The chance of ever naming a false winner, and that of an interval ever missing the true rate.
const ALPHA: f64 = 0.05;
/// How many conversions the verdict's prior is worth. It affects only how soon a difference is found.
const PRIOR_WEIGHT: f64 = 20.0;
const BISECTION_STEPS: usize = 50;

#[derive(Clone, Copy, Debug, Default)]
pub struct SideCounts {
    pub weight: i64,
    pub visitors: i64,
    pub converted: i64,
}

impl SideCounts {
    pub fn rate(self) -> f64 {
        self.converted as f64 / self.visitors.max(1) as f64
    }
}

/// Returns the index of the side that has beaten every other one. Paused sides take no part.
pub fn find_winner(sides: &[SideCounts]) -> Option<usize> {
    let open: Vec<usize> = (0..sides.len())
        .filter(|index| sides[*index].weight > 0)
        .collect();
    let rivals = open.len().checked_sub(1).filter(|rivals| *rivals > 0)?;
    // A false winner must have beaten the truly best side, which has this many rivals.
    let threshold = (rivals as f64 / ALPHA).ln();
    open.iter().copied().find(|&leader| {
        let mut others = open.iter().filter(|other| **other != leader);
        others.all(|&other| beats(sides[leader], sides[other], threshold))
    })
}

fn beats(leader: SideCounts, other: SideCounts, threshold: f64) -> bool {
    let fair_share = leader.weight as f64 / (leader.weight + other.weight) as f64;
    let observed = Tally::new(leader.converted, other.converted);
    let prior = Tally {
        hits: PRIOR_WEIGHT * fair_share,
        misses: PRIOR_WEIGHT * (1.0 - fair_share),
    };
    leader.rate() > other.rate()
        && observed.share() > fair_share
        && log_evidence_against(fair_share, observed, prior) >= threshold
}

/// Returns the lowest and the highest rate that the side's counts do not rule out.
pub fn rate_interval(side: SideCounts) -> [f64; 2] {
    let observed = Tally::new(side.converted, side.visitors - side.converted);
    let uniform = Tally::new(1, 1);
    let is_plausible = |rate: f64| log_evidence_against(rate, observed, uniform) < -ALPHA.ln();
    [0.0, 1.0].map(|mut outside| {
        let mut inside = side.rate();
        for _ in 0..BISECTION_STEPS {
            let middle = f64::midpoint(inside, outside);
            if is_plausible(middle) {
                inside = middle;
            } else {
                outside = middle;
            }
        }
        outside
    })
}

/// The outcomes of some trials, or the parameters of a beta distribution.
#[derive(Clone, Copy)]
struct Tally {
    hits: f64,
    misses: f64,
}

impl Tally {
    fn new(hits: i64, misses: i64) -> Self {
        Self {
            hits: hits as f64,
            misses: misses as f64,
        }
    }

    fn share(self) -> f64 {
        self.hits / (self.hits + self.misses).max(1.0)
    }

    fn log_beta(self) -> f64 {
        libm::lgamma(self.hits) + libm::lgamma(self.misses) - libm::lgamma(self.hits + self.misses)
    }
}

/// Returns the logarithm of the martingale for the hypothesis that a trial hits with `chance`.
fn log_evidence_against(chance: f64, observed: Tally, prior: Tally) -> f64 {
    let posterior = Tally {
        hits: prior.hits + observed.hits,
        misses: prior.misses + observed.misses,
    };
    let log_power = |base: f64, exponent: f64| {
        if exponent > 0.0 {
            exponent * base.ln()
        } else {
            0.0
        }
    };
    let log_likelihood =
        log_power(chance, observed.hits) + log_power(1.0 - chance, observed.misses);
    posterior.log_beta() - prior.log_beta() - log_likelihood
}

#[cfg(test)]
mod tests {
    use super::*;

    const RUNS: u64 = 400;
    const DAYS: usize = 60;
    const VISITORS_A_DAY: usize = 300;

    /// Runs a test whose sides have these weights and true rates, and looks at it every day.
    /// Returns the first winner, and whether an interval ever missed the first side's rate.
    fn simulate(seed: u64, sides: &[(i64, f64)]) -> (Option<usize>, bool) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut counts: Vec<_> = sides
            .iter()
            .map(|&(weight, _)| SideCounts {
                weight,
                ..SideCounts::default()
            })
            .collect();
        let lots: Vec<usize> = (0..sides.len())
            .flat_map(|side| vec![side; sides[side].0 as usize])
            .collect();
        let mut has_missed = false;
        for _ in 0..DAYS {
            for _ in 0..VISITORS_A_DAY {
                let side = lots[random.usize(..lots.len())];
                counts[side].visitors += 1;
                counts[side].converted += i64::from(random.f64() < sides[side].1);
            }
            let [low, high] = rate_interval(counts[0]);
            has_missed |= !(low..=high).contains(&sides[0].1);
            if let Some(winner) = find_winner(&counts) {
                return (Some(winner), has_missed);
            }
        }
        (None, has_missed)
    }

    #[test]
    fn daily_looks_at_equal_sides_name_a_winner_in_at_most_one_test_of_twenty() {
        for sides in [
            &[(1, 0.05), (1, 0.05)][..],
            &[(9, 0.2), (1, 0.2)],
            &[(1, 0.05); 3],
        ] {
            let runs: Vec<_> = (0..RUNS).map(|seed| simulate(seed, sides)).collect();
            let false_winners = runs.iter().filter(|(winner, _)| winner.is_some()).count();
            let missed_rates = runs.iter().filter(|(_, has_missed)| *has_missed).count();
            println!("{sides:?}: {false_winners} false winners, {missed_rates} missed rates");
            assert!(
                false_winners.max(missed_rates) as u64 <= RUNS / 20,
                "{sides:?}"
            );
        }
    }

    #[test]
    fn a_real_difference_is_found() {
        let winners: Vec<_> = (0..RUNS)
            .map(|seed| simulate(seed, &[(1, 0.05), (1, 0.07)]).0)
            .collect();
        let found = winners.iter().filter(|winner| **winner == Some(1)).count();
        let wrong = winners.iter().filter(|winner| **winner == Some(0)).count();
        println!("found in {found}, and the wrong side won in {wrong}");
        assert!(found as u64 >= RUNS * 9 / 10);
        assert!(wrong as u64 <= RUNS / 100);
    }

    #[test]
    fn a_side_without_visitors_may_have_any_rate() {
        assert_eq!(rate_interval(SideCounts::default()), [0.0, 1.0]);
        assert_eq!(
            find_winner(
                &[SideCounts {
                    weight: 1,
                    ..SideCounts::default()
                }; 2]
            ),
            None
        );
    }
}
