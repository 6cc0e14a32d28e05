//! The differential long run: real projects are installed, built and tested in real Pi, with the gate and without.
//!
//! The scripted reviewer rates everything low. Each run has a throwaway home, so every cache starts empty.

mod trial;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde::Deserialize;

use self::trial::{Outcome, Trial};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Try only the projects whose name holds this
    #[arg(long)]
    only: Vec<String>,
    /// A folder with a clone of each project, by its name [default: clone from GitHub]
    #[arg(long, value_name = "DIR")]
    clones: Option<PathBuf>,
    /// The binary to try [default: build it]
    #[arg(long, value_name = "FILE")]
    binary: Option<PathBuf>,
    /// Give bubblewrap's child no capabilities, as Ubuntu 24.04 does, and use Landlock ABI 2
    #[arg(long)]
    restricted: bool,
    /// Save all that the agent and the reviewer read in this folder
    #[arg(long, value_name = "DIR")]
    transcripts: Option<PathBuf>,
}

#[derive(Deserialize)]
struct Project {
    name: String,
    repository: String,
    commit: String,
    /// The person's own doing, before the session and after it. `$PORT` is free.
    #[serde(default)]
    before: String,
    after: String,
    #[serde(default)]
    allow: Vec<String>,
    steps: Vec<Step>,
}

#[derive(Deserialize)]
struct Step {
    run: String,
    /// The most reviews that it may cost.
    reviews: usize,
}

pub(crate) fn run(arguments: &Arguments) -> Result<()> {
    let binary = arguments.binary.clone().map_or_else(interlock_xtask::build_release, Ok)?;
    let projects: Vec<Project> = serde_json::from_str(include_str!("projects.json"))?;
    let is_wanted =
        |it: &&Project| arguments.only.is_empty() || arguments.only.iter().any(|text| it.name.contains(text));
    let mut faults = 0;
    for project in projects.iter().filter(is_wanted) {
        println!("{}", project.name);
        let [plain, gated] = [None, Some(binary.as_path())].map(|binary| Trial { project, arguments, binary }.run());
        faults += match plain.and_then(|plain| Ok((plain, gated?))) {
            Ok((plain, gated)) => compare(project, &plain, &gated),
            Err(error) => fault(&format!("{error:#}")),
        };
    }
    ensure!(faults == 0, "{faults} differences");
    Ok(())
}

fn fault(what: &str) -> usize {
    println!("    FAULT: {what}");
    1
}

fn compare(project: &Project, plain: &Outcome, gated: &Outcome) -> usize {
    let mut faults = 0;
    for ((step, plain), gated) in project.steps.iter().zip(&plain.steps).zip(&gated.steps) {
        let status = if plain.has_failed { "fails" } else { "ok" };
        let (times, counts) =
            (format!("{:5.1} s, gated {:5.1} s", plain.seconds, gated.seconds), plain.counts.join(", "));
        println!("  {status:5} {times}, {} reviews  {}  {counts}", gated.reviews, step.run);
        gated.notes.iter().for_each(|note| println!("    {note}"));
        if (plain.has_failed, &plain.counts) != (gated.has_failed, &gated.counts) {
            faults += fault(&format!(
                "gated, it {} with {:?}",
                if gated.has_failed { "fails" } else { "succeeds" },
                gated.counts
            ));
        }
        if gated.reviews > step.reviews || gated.prompts > 0 || !gated.is_confined {
            faults += fault(&format!(
                "{} reviews, {} prompts, confined: {}",
                gated.reviews, gated.prompts, gated.is_confined
            ));
        }
    }
    let different: Vec<_> = plain.files.symmetric_difference(&gated.files).collect();
    println!("  {} files compared", plain.files.len());
    if !different.is_empty() {
        faults += fault(&format!(
            "{} entries differ, such as {:?}",
            different.len(),
            different.iter().take(6).collect::<Vec<_>>()
        ));
    }
    faults
}
