//! What a record costs beside `git status` on the same tree.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use interlock_checkpoint::{Ending, Extent, Opening, Selection, Store};

use crate::{percentile, row};

const RUNS: usize = 9;

pub(crate) fn run() -> Result<()> {
    println!("Recording a clean clone of 3 KB files, median of {RUNS} runs that alternate with `git status`");
    for files in [100, 2_000, 20_000, 100_000] {
        let home = tempfile::tempdir()?;
        let (home, root) = (home.path(), home.path().join("project"));
        clone(home, &root, files)?;
        let mut times: [Vec<Duration>; 5] = Default::default();
        for run in 0..RUNS {
            // A store keeps nothing in memory, so each record starts as a new process would.
            let store = Store::new(home.join(format!("store-{run}")), home.to_owned(), Default::default());
            let record = |extent: Extent| Ok(store.record(&root, &extent).map(drop)?);
            let edit = |extent| {
                std::fs::write(root.join("notes"), format!("{run} {extent:?}"))?;
                record(extent)
            };
            let steps: [&dyn Fn() -> Result<()>; 5] = [
                &|| git(home, &root, &["status", "--porcelain"], ""),
                &|| record(Extent::Whole),
                &|| record(Extent::Whole),
                &|| edit(Extent::Whole),
                &|| edit(Extent::Paths(vec!["notes".into()])),
            ];
            for (step, times) in steps.iter().zip(&mut times) {
                let started = Instant::now();
                step()?;
                times.push(started.elapsed());
            }
            std::fs::remove_file(root.join("notes"))?;
        }
        let [status, ..] = times.each_mut().map(|times| percentile(times, 50));
        for (name, times) in ["git status", "first", "repeat", "after an edit", "one named file"].iter().zip(&mut times)
        {
            let [least, median, most] = [0, 50, 100].map(|percent| percentile(times, percent));
            let ratio = median.div_duration_f64(status);
            row(&format!("{files} files, {name}"), format!("{median:.1?} ({least:.1?} to {most:.1?}), {ratio:.2}x"));
        }
    }
    large_file()?;
    long_journal()
}

fn batch(store: &Store, root: &Path, change: impl FnOnce() -> std::io::Result<()>) -> Result<interlock_checkpoint::Id> {
    let id = store.history(root).begin(&Opening::default(), vec![store.record(root, &Extent::Whole)?])?;
    change()?;
    Ok(store.history(root).finish(id, &Ending::default())?.id)
}

fn large_file() -> Result<()> {
    use std::io::{Seek, SeekFrom, Write};
    println!("A batch that changes one page of a 100 MB file");
    let home = tempfile::tempdir()?;
    let (root, mut random) = (home.path().join("project"), fastrand::Rng::with_seed(1));
    let store = Store::new(home.path().join("store"), home.path().to_owned(), Default::default());
    std::fs::create_dir(&root)?;
    let mut file = std::fs::File::create(root.join("dev.db"))?;
    file.write_all(&(0..100_000_000).map(|_| random.u8(..)).collect::<Vec<_>>())?;
    std::thread::sleep(Duration::from_millis(50));
    batch(&store, &root, || Ok(()))?;
    let (size, started) = (store.size(), Instant::now());
    batch(&store, &root, || file.seek(SeekFrom::Start(40_960_000)).and_then(|_| file.write_all(&[7; 4096])))?;
    row("Time, and what the store gains", format!("{:.0?}, {} KB", started.elapsed(), (store.size() - size) / 1000));
    Ok(())
}

fn long_journal() -> Result<()> {
    println!("Undoing one batch from the middle of a journal, median of {RUNS}");
    for count in [100, 1_000] {
        let home = tempfile::tempdir()?;
        let root = home.path().join("project");
        let store = Store::new(home.path().join("store"), home.path().to_owned(), Default::default());
        clone(home.path(), &root, 100)?;
        // The journal grows, and the tree does not.
        let name = |number: usize| if number.abs_diff(count / 2) <= RUNS { number } else { 0 }.to_string();
        let ids = (0..count)
            .map(|number| batch(&store, &root, || std::fs::write(root.join(name(number)), number.to_string())));
        let ids = ids.collect::<Result<Vec<_>>>()?;
        store.flush()?;
        let mut times = Vec::new();
        for id in ids.iter().skip(count / 2).take(RUNS) {
            let started = Instant::now();
            ensure!(store.history(&root).undo(Selection::One(*id), false)?.has_steps(), "nothing was undone");
            times.push(started.elapsed());
        }
        row(&format!("{count} batches"), format!("{:.1?}", percentile(&mut times, 50)));
    }
    Ok(())
}

/// One pack and a fresh checkout, as a clone has.
pub(crate) fn clone(home: &Path, root: &Path, files: usize) -> Result<()> {
    let mut stream = "commit refs/heads/main\ncommitter test <test@example.com> 0 +0000\ndata 0\n".to_owned();
    for number in 0..files {
        let path = format!("packages/part-{}/module-{}/file-{number}.ts", number / 1000, number / 20);
        let text = format!("export const value{number:07} = 1;\n").repeat(100);
        stream += &format!("M 644 inline {path}\ndata {}\n{text}\n", text.len());
    }
    std::fs::create_dir(root)?;
    git(home, root, &["init", "-qb", "main"], "")?;
    git(home, root, &["fast-import", "--quiet"], &stream)?;
    git(home, root, &["reset", "-q", "--hard"], "")?;
    // Git reads again every file from the second in which it wrote its index, which would flatter the comparison.
    std::thread::sleep(Duration::from_millis(1100));
    git(home, root, &["status", "--porcelain"], "")
}

pub(crate) fn git(home: &Path, root: &Path, arguments: &[&str], input: &str) -> Result<()> {
    let mut command = Command::new("git");
    command.args(arguments).current_dir(root).env_clear().env("PATH", std::env::var("PATH")?).env("HOME", home);
    if !input.is_empty() {
        std::fs::write(home.join("input"), input)?;
        command.stdin(std::fs::File::open(home.join("input"))?);
    }
    let output = command.output()?;
    ensure!(output.status.success(), "git {arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}
