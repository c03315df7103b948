//! Keeps the targets in working order between runs of the fuzzer.

#[test]
fn every_target_has_seeds_and_words_and_passes_its_first_seeds() {
    for target in &overpane_fuzz::TARGETS {
        let seeds = (target.seeds)();
        assert!(!seeds.is_empty() && !(target.words)().is_empty(), "{}", target.name);
        seeds.iter().take(5).for_each(|seed| (target.run)(seed));
    }
}
