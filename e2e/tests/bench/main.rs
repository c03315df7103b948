//! Speed beside other browser terminals, and cost at scale. `./x bench` runs these on a release build.

mod checkpoints;
mod conversations;
mod products;
mod sandbox;
mod scale;
mod slow_link;
mod speed;
mod usage;

/// How often each comparison runs.
fn rounds() -> usize {
    std::env::var("ROUNDS").map_or(3, |count| count.parse().unwrap())
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn millis_since(start: std::time::Instant) -> f64 {
    start.elapsed().as_secs_f64() * 1000.0
}

/// Prints a figure beside the most that it should be.
fn judge(what: &str, figure: f64, limit: f64) {
    let verdict = if figure <= limit { "met" } else { "MISSED" };
    println!("  {what}: {figure:.2}, against at most {limit}: {verdict}");
}
