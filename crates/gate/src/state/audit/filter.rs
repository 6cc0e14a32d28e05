//! Picks records by time, session and project.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use jiff::civil::{DateTime, Time};
use jiff::{Span, Timestamp, Zoned};

use super::AuditEntry;
use crate::Config;

/// The records to keep. The default keeps all.
#[derive(Default)]
pub struct Filter {
    /// None from before this.
    pub since: Option<Moment>,
    /// The start of a session's id.
    pub session: Option<String>,
    /// Only those of this project.
    pub here: Option<Here>,
}

impl Filter {
    /// Whether a record meets every condition.
    pub fn keeps(&self, record: &AuditEntry) -> bool {
        self.since.is_none_or(|since| record.time.parse().is_ok_and(|time: Timestamp| time >= since.0))
            && self.session.as_ref().is_none_or(|start| record.session.as_ref().is_some_and(|id| id.starts_with(start)))
            && self.here.as_ref().is_none_or(|here| here.holds(record))
    }
}

/// The project that the person is in.
pub enum Here {
    /// A root, with all that is beneath it.
    Project(PathBuf),
    /// A folder that is no project, such as home. The projects beneath it are others.
    Folder(PathBuf),
}

impl Here {
    /// Where this configuration was loaded.
    pub fn of(config: &Config) -> Self {
        match config.classifier.project() {
            Some(root) => Self::Project(root.to_owned()),
            None => Self::Folder(config.workspace().cwd.clone().into()),
        }
    }

    /// Whether a record was made here.
    pub fn holds(&self, record: &AuditEntry) -> bool {
        match self {
            Self::Project(root) => [record.place(), &record.cwd].iter().any(|path| Path::new(path).starts_with(root)),
            Self::Folder(folder) => Path::new(&record.cwd) == folder,
        }
    }
}

/// A point in the past, as a person types it.
#[derive(Clone, Copy)]
pub struct Moment(Timestamp);

impl FromStr for Moment {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let expected = "expected a duration such as 2h or 3d, a date such as 2026-01-31, or a time such as 14:30";
        moment(text.trim(), &Zoned::now()).map(Self).ok_or(expected)
    }
}

fn moment(text: &str, now: &Zoned) -> Option<Timestamp> {
    if let Ok(exact) = text.parse() {
        return Some(exact);
    }
    let local = if let Ok(date) = text.parse::<DateTime>() {
        date.to_zoned(now.time_zone().clone())
    } else if text.contains(':') {
        // `9:30` is typed as often as `09:30`.
        let time: Time = text.parse().or_else(|_| format!("0{text}").parse()).ok()?;
        let day = if time <= now.time() { now.date() } else { now.date().yesterday().ok()? };
        day.to_datetime(time).to_zoned(now.time_zone().clone())
    } else {
        match text.to_lowercase().as_str() {
            "today" => now.start_of_day(),
            "yesterday" => now.yesterday().ok()?.start_of_day(),
            span => now.checked_sub(span.parse::<Span>().ok()?.abs()),
        }
    };
    Some(local.ok()?.timestamp())
}

#[test]
fn moments_are_read_in_local_time() {
    let zone = jiff::tz::TimeZone::fixed(jiff::tz::offset(2));
    let now = jiff::civil::date(2026, 3, 10).at(12, 0, 0, 0).to_zoned(zone).unwrap();
    for (typed, expected) in [
        ("2h", "2026-03-10T08:00Z"),
        ("90m", "2026-03-10T08:30Z"),
        ("3D", "2026-03-07T10:00Z"),
        ("1 week ago", "2026-03-03T10:00Z"),
        ("2026-03-01", "2026-02-28T22:00Z"),
        ("2026-03-01 09:15", "2026-03-01T07:15Z"),
        ("2026-03-01T09:15:00.000Z", "2026-03-01T09:15Z"),
        ("9:30", "2026-03-10T07:30Z"),
        ("14:30:00", "2026-03-09T12:30Z"),
        ("today", "2026-03-09T22:00Z"),
        ("yesterday", "2026-03-08T22:00Z"),
    ] {
        assert_eq!(moment(typed, &now), Some(expected.parse().unwrap()), "{typed}");
    }
    for typed in ["", "12", "soon", "25:00", "2026-13-01", "99999999y"] {
        assert_eq!(moment(typed, &now), None, "{typed}");
    }
}
