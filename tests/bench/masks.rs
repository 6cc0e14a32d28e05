//! How fast results are masked, and how often wrongly.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, ensure};
use interlock_secrets::{Known, OUTPUT_MASK, mask_output};
use interlock_xtask::printed;

use crate::{percentile, row};

/// Each text file that git tracks there, or that lies there if it is no repository.
fn texts(folder: &Path) -> Result<Vec<(PathBuf, String)>> {
    let tracked = printed(std::process::Command::new("git").arg("ls-files").current_dir(folder));
    let paths: Vec<_> = match tracked {
        Ok(names) => names.lines().map(|name| folder.join(name)).collect(),
        Err(_) => folder.read_dir()?.flatten().map(|entry| entry.path()).collect(),
    };
    Ok(paths.into_iter().filter_map(|path| std::fs::read_to_string(&path).ok().map(|text| (path, text))).collect())
}

pub(crate) fn run() -> Result<()> {
    let values: Vec<_> = (0..20).map(|seed| format!("{:x}", fastrand::Rng::with_seed(seed).u128(..))).collect();
    let known = Known::new(values.iter().map(String::as_str));
    let sources: String = texts(&interlock_xtask::root().join("crates"))?.into_iter().map(|(_, text)| text).collect();
    println!("Masking this repository's sources, with 20 known values: medians of 21");
    for text in [sources.as_str(), sources.get(..sources.floor_char_boundary(50_000)).unwrap_or_default()] {
        let time = |_| {
            let started = Instant::now();
            std::hint::black_box(mask_output(text, &known, &|_| false));
            started.elapsed()
        };
        let time = percentile(&mut (0..21).map(time).collect::<Vec<_>>(), 50);
        row(
            &format!("{} KB", text.len() / 1000),
            format!("{time:.2?}, {:.0} MB/s", text.len() as f64 / 1e6 / time.as_secs_f64()),
        );
    }

    let Some(folders) = std::env::var_os("BENCH_TEXTS") else { return Ok(()) };
    let (mut lines, mut alarms) = (0, 0);
    for folder in std::env::split_paths(&folders) {
        for (path, text) in texts(&folder)? {
            lines += text.lines().count();
            let masked = mask_output(&text, &Known::default(), &|_| false).unwrap_or_default();
            for (line, _) in text.lines().zip(masked.lines()).filter(|(_, masked)| masked.contains(OUTPUT_MASK)) {
                println!("    {}: {}", path.display(), interlock_types::text::shorten(line.trim(), 120));
                alarms += 1;
            }
        }
    }
    ensure!(lines > 0, "BENCH_TEXTS names no text");
    row("Lines in BENCH_TEXTS, and those masked", format!("{lines}, {alarms}"));
    Ok(())
}
