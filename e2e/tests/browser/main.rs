//! The real binary in real browsers. One program, so that it is linked once.

mod attention;
mod chaos;
mod clis;
mod driving;
mod files;
mod harness;
mod page;
mod people;
mod preview;
mod review;
mod terminal;
mod unsaved;
mod wall;

fn percentile(times: &[f64], percent: usize) -> f64 {
    let mut times = times.to_vec();
    times.sort_by(f64::total_cmp);
    times[(times.len() * percent).div_ceil(100) - 1]
}
