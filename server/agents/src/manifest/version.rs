//! Compares an agent's version with those that its manifest was tested on.

use super::Manifest;

impl Manifest {
    /// What to tell a person about a version that is past the tested one. Each major version has its own.
    pub fn version_warning(&self, version: &str) -> Option<String> {
        let own = numbers(version);
        let of_its_major = self.tested.iter().filter(|tested| numbers(tested).first() == own.first());
        let newest = |one: &&String, other: &&String| numbers(one).cmp(&numbers(other));
        let tested = of_its_major.max_by(newest).or(self.tested.iter().max_by(newest))?;
        (own > numbers(tested)).then(|| {
            format!(
                "{} {version} is newer than {tested}, the version that was tested. If a state looks wrong, upgrade \
                 overpane, or correct a rule in {}.toml.",
                self.label, self.kind
            )
        })
    }
}

fn numbers(version: &str) -> Vec<u64> {
    version.split(['.', '-', '+']).map_while(|part| part.parse().ok()).collect()
}
