//! Which package scripts npm, pnpm, yarn or bun would run, and for which packages.

use super::options::Options;
use crate::wildcard::any_matches;

pub(in crate::shell) const PROGRAMS: &str = "npm pnpm yarn bun";

const NPM: &str = "w|workspace|filter= workspaces|ws|recursive C|prefix= include-workspace-root|iwr ignore-scripts g|global \
    _auth= access= allow-directory= allow-file= allow-git= allow-remote= allow-scripts= also= audit-level= auth-type= \
    before|enjoy-by= ca= cache= cache-max= cache-min= cafile= c|call= cert= cidr= cpu= depth= diff= diff-dst-prefix= \
    diff-src-prefix= diff-unified= editor= expect-result-count= expires= fetch-retries= fetch-retry-factor= \
    fetch-retry-maxtimeout= fetch-retry-mintimeout= fetch-timeout= git= globalconfig= heading= https-proxy= include= \
    init-author-email= init-author-name= init-author-url= init-license= init-module= init-type= init-version= \
    install-strategy= key= libc= local-address= L|location= lockfile-version= loglevel= logs-dir= logs-max= name= maxsockets= \
    m|message= min-release-age= min-release-age-exclude= node-gyp= node-options= noproxy= omit= only= orgs= os= otp= package= \
    pack-destination= packages= preid= provenance-file= proxy= registry|reg= replace-registry-host= save-prefix= sbom-format= \
    sbom-type= scope= scopes= packages-and-scopes-permission= orgs-permission= password= token-description= script-shell= \
    searchexclude= searchlimit= searchopts= searchstaleness= shell= tag= tag-version-prefix= umask= user-agent= userconfig= \
    viewer= which=";
const PNPM: &str = "F|filter|filter-prod= r|recursive C|dir|prefix= w|workspace-root workspace-concurrency= reporter= loglevel= \
    registry= tag= store-dir= ignore-scripts g|global";
const YARN_AND_BUN: &str = "F|filter= C|cwd= registry= tag= ignore-scripts g|global";

/// Each subcommand's name, and then its others.
const ALIASES: &[&str] = &[
    "run run-script rum urn",
    "test t tst",
    "install i in ins inst insta instal isnt isnta isntal isntall add",
    "ci ic clean-install install-clean isntall-clean",
    "install-test it",
    "install-ci-test cit sit clean-install-test",
    "uninstall un unlink remove rm r",
    "update u up upgrade udpate",
    "rebuild rb",
    "link ln",
    "publish pub publ publi publis",
    "version verison",
];
const INSTALL: &str = "pnpm:devPreinstall preinstall install postinstall prepublish preprepare prepare postprepare \
    predependencies dependencies postdependencies";
/// The scripts that a subcommand runs besides those of its own name.
const LIFECYCLES: &[(&str, &str)] = &[
    ("install ci install-test install-ci-test", INSTALL),
    ("install-test install-ci-test", "pretest test posttest"),
    ("uninstall update dedupe prune", "predependencies dependencies postdependencies"),
    ("rebuild link", "preinstall install postinstall prepare"),
    ("publish", "prepublishOnly"),
    ("pack publish", "prepack prepare postpack"),
    ("restart", "prestop stop poststop prestart start poststart"),
];

/// One command's choice of scripts.
pub(in crate::shell) struct Scripts<'w> {
    /// Any that a package lacks is passed over.
    pub(in crate::shell) names: Vec<String>,
    pub(in crate::shell) folder: Option<&'w str>,
    /// Choose among a workspace's packages.
    pub(in crate::shell) selectors: Vec<&'w str>,
    /// Whether it is for all of a workspace's packages.
    pub(in crate::shell) is_recursive: bool,
    pub(in crate::shell) has_root: bool,
    /// Whether it installs, which a workspace's root does for its packages too.
    pub(in crate::shell) installs: bool,
}

/// Whether two words name one subcommand.
pub(in crate::shell) fn is_same_subcommand(one: &str, other: &str) -> bool {
    ALIASES.iter().any(|names| any_matches(names, one) && any_matches(names, other))
}

fn subcommand(word: &str) -> &str {
    ALIASES.iter().find(|names| any_matches(names, word)).and_then(|names| names.split(' ').next()).unwrap_or(word)
}

pub(in crate::shell) fn options<'w>(program: &str, words: impl Iterator<Item = &'w str>) -> Options<'w> {
    let known = match program {
        "npm" => NPM,
        "pnpm" => PNPM,
        _ => YARN_AND_BUN,
    };
    // Npm lets a long option have one dash, and a switch take `true` or `false`.
    let words = words.map(|word| if word == "-ws" { "--workspaces" } else { word });
    let mut options = Options::parse_unabbreviated(words, known);
    let values = options.operands.iter().take_while(|word| any_matches("true false always", word)).count();
    options.operands.drain(..values);
    options
}

pub(in crate::shell) fn scripts<'w>(program: &str, words: &[&'w str]) -> Scripts<'w> {
    // Only npm takes options after a script's name. The others pass them to the script.
    let names_script = |end: &usize| {
        let operands = options(program, words.iter().copied().take(*end)).operands;
        let names = operands.iter().filter(|word| !any_matches("run run-script workspace workspaces foreach", word));
        names.count() > usize::from(operands.first() == Some(&"workspace"))
    };
    let end = (1..words.len().min(64)).filter(|_| program != "npm").find(names_script).unwrap_or(words.len());
    let own = options(program, words.iter().copied().take(end));
    let mut selectors: Vec<_> = own.each("filter").flatten().collect();
    let (operands, is_recursive) = match own.operands.as_slice() {
        ["workspace", name, rest @ ..] if program == "yarn" => {
            selectors.push(name);
            (rest, false)
        }
        ["workspaces", "foreach", rest @ ..] | ["workspaces", rest @ ..] if program == "yarn" => (rest, true),
        [] if program == "yarn" => (&["install"][..], false),
        operands => (operands, own.has("recursive")),
    };
    let with_hooks = |name: &str| ["pre", "", "post"].map(|stage| format!("{stage}{name}")).to_vec();
    let all = options(program, words.iter().copied());
    let (mut names, mut installs) = (Vec::new(), false);
    match operands {
        [] => {}
        [run, name, ..] if subcommand(run) == "run" => names = with_hooks(name),
        [word, ..] => {
            let name = subcommand(word);
            let stages = LIFECYCLES.iter().filter(|(subcommands, _)| any_matches(subcommands, name));
            let stages: Vec<_> = stages.flat_map(|(_, scripts)| scripts.split_whitespace()).collect();
            let is_switched_off = all.each("ignore-scripts").last() == Some(None)
                && !words.contains(&"false")
                && !words.contains(&"--no-ignore-scripts");
            if stages.is_empty() || any_matches("restart *test", name) || !(is_switched_off || all.has("global")) {
                installs = stages.contains(&"postinstall");
                names.extend(stages.into_iter().map(str::to_owned));
                // To all but npm, a word that is no subcommand is a script's name.
                for own in with_hooks(name).into_iter().chain(with_hooks(word)) {
                    if !names.contains(&own) {
                        names.push(own);
                    }
                }
            }
        }
    }
    let has_root = own.has("workspace-root include-workspace-root");
    Scripts { names, folder: own.value("C"), selectors, is_recursive, has_root, installs }
}
