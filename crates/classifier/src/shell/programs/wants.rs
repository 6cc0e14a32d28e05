//! The programs that want more than the sandbox gives. To add one, add its words and an example.

use std::path::Path;

use self::When::{Always, Flag, NoOperand, Task, Words};
use super::package_managers::{self, PROGRAMS as PACKAGE_MANAGERS};
use crate::shell::flow::Call;
use crate::wildcard::any_matches;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(in crate::shell) enum Want {
    /// A login, another process, or a place that no right gives.
    Outside,
    /// Some host, which its words do not name.
    Network,
    /// The hosts that its packages come from.
    Registry,
    /// Those, and to change the project's dependencies.
    Install,
    /// To stage and stash files, as a runner of hooks does.
    Git,
    /// A server on this machine, which the command may have started.
    Loopback,
    /// To end a process, which the command may have started.
    Signal,
    /// To run until it is stopped.
    Stay,
    /// To outlive its shell.
    Detach,
}

/// Their words are text, and name no file.
pub(in crate::shell) const TEXT_TOOLS: &str =
    "echo printf sleep true false : tr seq expr basename dirname date jobs which type command";
/// Their words are files and patterns, and never an address or a subcommand.
pub(in crate::shell) const FILE_TOOLS: &str = "cat head tail grep egrep fgrep rg ag sed awk gawk jq yq ls find fd tree wc sort uniq cut diff \
    cmp test [ [[ stat file du mkdir rmdir rm cp mv ln touch chmod tee tar zip unzip nl";
const TEST_RUNNERS: &str = "jest vitest mocha ava pytest unittest rspec phpunit";
const HOOK_MANAGERS: &str = "husky lefthook pre-commit prek simple-git-hooks";
/// Beside the tools above, these load nothing from the folder that they run in.
const INERT: &str = "kill wait exit return set export unset read local declare trap shift break continue umask type hash pwd env \
    printenv id whoami uname hostname nproc df free uptime realpath readlink mktemp xargs column paste comm join fold rev tac od xxd \
    hexdump strings base64 *sum shasum gzip gunzip zcat xz bzip2 zstd openssl rsync install truncate dd split yes cal bc tput clear less";
/// Whatever needs to run outside, these build or run what the project says.
const BUILDERS: &str = "npm pnpm yarn bun make gmake just task mise turbo nx rake poe cargo go pip* uv poetry mvn mvnw gradle gradlew \
    cmake dotnet bundle composer cdk serverless sls pulumi terraform tofu vagrant husky tilt";
const TASK_RUNNERS: &str = "npm pnpm yarn bun deno make gmake just task mise turbo nx rake poe composer";
/// Flags that take a value, and may come before a subcommand.
const VALUED_FLAGS: &str = "-C -F -f -p --prefix --filter --cwd --dir --directory --workspace --project --manifest-path --config \
    --loglevel --color --python";

enum When {
    Always,
    /// Its first operands match one of these, which commas separate. `a|b c` is `a c` or `b c`.
    Words(&'static str),
    /// The script or target that it runs has such a name, or a name that starts with one and a colon.
    Task(&'static str),
    Flag(&'static str),
    NoOperand,
}

struct Entry {
    programs: &'static str,
    when: When,
    /// Words with which it wants nothing.
    unless: &'static str,
    want: Want,
    #[cfg_attr(not(test), expect(dead_code))]
    example: &'static str,
}

const fn outside(programs: &'static str, when: When, example: &'static str) -> Entry {
    Entry { programs, when, unless: "--offline --no-index", want: Want::Outside, example }
}

const fn installs(programs: &'static str, when: When, example: &'static str) -> Entry {
    Entry { want: Want::Install, ..outside(programs, when, example) }
}

const fn fetches(programs: &'static str, when: When, example: &'static str) -> Entry {
    Entry { want: Want::Registry, ..outside(programs, when, example) }
}

const fn stays(programs: &'static str, when: When, example: &'static str) -> Entry {
    Entry { programs, when, unless: "", want: Want::Stay, example }
}

#[rustfmt::skip]
const ENTRIES: &[Entry] = &[
    // Registries. The first entry that matches counts.
    outside(PACKAGE_MANAGERS, Flag("-g --global --location=global"), "npm ls --global"),
    installs(PACKAGE_MANAGERS, Words("install|i|in|ci|install-*|clean-install|add|a|update|up|upgrade*|remove|rm|uninstall|un|dedupe|\
        import|create, audit fix, init *"), "pnpm --filter web add zod"),
    installs("yarn", NoOperand, "yarn --frozen-lockfile"),
    fetches(PACKAGE_MANAGERS, Words("fetch|dlx|outdated|audit|view|v|info|show|search|ping, npm info|audit"), "npm view zod version"),
    outside(PACKAGE_MANAGERS, Words("publish|unpublish|deprecate|dist-tag|owner|access|token|adduser|whoami|doctor|link|unlink|global|\
        npm|self-update|env|setup|patch, config|set set|delete|version, cache|store clean|prune, version major|minor|patch|pre*|*.*"), "npm whoami"),
    outside("corepack", Words("enable|disable|prepare|use|up"), "corepack enable"),
    installs("deno", Words("add|cache|outdated"), "deno add jsr:@std/path"),
    fetches("deno", Words("run npm:*|jsr:*"), "deno run npm:cowsay"),
    outside("pip pip2* pip3* uv", Flag("--user --system --break-system-packages"), "pip install --user rich"),
    installs("pip pip2* pip3*", Words("install|uninstall"), "python3 -m pip install requests"),
    fetches("pip pip2* pip3*", Words("download|wheel|search|index"), "python3 -m pip download requests"),
    fetches("pip pip3*", Flag("--outdated"), "pip list --outdated"),
    outside("pip pip2* pip3* deno", Words("upgrade, config set|unset, cache purge|remove"), "pip cache purge"),
    installs("uv", Words("add|remove|sync|lock|venv, pip install|sync|compile|uninstall"), "uv sync"),
    installs("venv virtualenv", Always, "python3 -m venv .venv"),
    outside("uv poetry pdm pipenv rye hatch pixi", Words("add|remove|sync|lock|update|upgrade|self|tool|search, \
        python install, cache clean|prune"), "poetry add rich"),
    fetches("uv", Words("build"), "uv build"),
    fetches("uv", Flag("--with --with=*"), "uv run --with rich a.py"),
    fetches("uvx pip-compile pip-audit ncu npm-check-updates govulncheck osv-scanner", Always, "uvx ruff check"),
    outside("pipx twine pip-sync snyk trivy semantic-release release-it goreleaser release-plz cargo-binstall cpan cpanm nuget \
        standard-version", Always, "twine upload a"),
    outside("conda mamba micromamba", Words("create|update|remove|search, env create|update|remove"), "conda create -n a"),
    installs("cargo", Words("add|fetch|update|upgrade|vendor|generate-lockfile"), "cargo +nightly update -p serde"),
    fetches("cargo", Words("search|info|audit|deny|outdated|semver-checks"), "cargo search serde"),
    outside("cargo", Words("owner|yank|binstall|uninstall|release|generate"), "cargo yank a"),
    outside("rustup", Words("update|default|override|self|check|set, toolchain|target|component add|install|remove|uninstall"), "rustup target add wasm32-wasip1"),
    outside("go", Words("install"), "go install ./a"),
    outside("go", Flag("-modcache"), "go clean -modcache"),
    installs("go", Words("get, mod download|tidy|vendor"), "go mod tidy"),
    fetches("go", Flag("-u -versions *@latest *@v*"), "go list -m -u all"),
    outside("go", Words("env *=*"), "go env -w GOFLAGS=-mod=mod"),
    outside("bazel bazelisk", Words("fetch|sync"), "bazel fetch //a"),
    outside("direnv", Words("allow|deny"), "direnv allow"),
    outside("cmake", Flag("--install"), "cmake --install build"),
    installs("composer", Words("install|update|require|remove"), "composer require a/b"),
    outside("gem bundle bundler composer", Words("add|update|require|remove|outdated|fetch|search|uninstall|create-project"), "bundle add rake"),
    outside("bundle", NoOperand, "bundle"),
    outside("dotnet", Words("restore|add|tool|nuget|workload"), "dotnet restore"),
    outside("mix dart flutter swift pod cabal stack opam", Words("deps.get|deps.update|hex.*|update, pub|package get|add|upgrade|resolve|update"), "mix deps.get"),
    outside("mvn mvnw gradle gradlew", Flag("deploy install publish*"), "./mvnw clean deploy"),
    fetches("mvn mvnw gradle gradlew", Flag("dependency:* --refresh-dependencies -U"), "mvn dependency:resolve"),
    outside("mise asdf nvm fnm volta pyenv rbenv sdk", Words("i|use|up|upgrade|uninstall|ls-remote|latest|outdated|self-update|plugin*|\
        global|trust|lock, x|exec *:*|*@*"), "mise use node@22"),
    outside("apt apt-* aptitude dpkg rpm dnf yum zypper pacman apk brew port snap flatpak nix nix-* winget choco softwareupdate", Always, "brew upgrade jq"),
    // Other hosts.
    outside("ssh ssh-add ssh-copy-id ssh-keyscan scp sftp ftp mosh dig nslookup host whois ping ping6 traceroute mtr nmap aria2c \
        yt-dlp rclone mail mailx sendmail ngrok cloudflared tailscale svn hg p4 git-lfs lynx w3m httpie", Always, "ssh build uptime"),
    outside("rsync", Flag("*:*"), "rsync -a dist/ web:/srv"),
    outside("openssl", Words("s_client"), "openssl s_client -connect example.com:443"),
    outside("gh glab hub tea gt jira linear aws gcloud gsutil bq az doctl fly flyctl heroku vercel netlify railway firebase supabase \
        stripe sentry-cli eas sam cdk serverless sls pulumi ansible ansible-* vault op doppler hf huggingface-cli ollama claude \
        codex gemini pi opencode aider coderabbit copilot cursor-agent s3cmd oci argocd flux eksctl nomad consul turso neonctl pscale \
        kaggle wandb convex", Always, "aws s3 ls"),
    Entry { unless: "fmt validate lint template types", ..outside("terraform tofu terragrunt helm wrangler packer", Always, "terraform plan") },
    // Other processes, containers and services.
    outside("sudo doas pkexec su runuser systemd-run chroot wsl nsenter mount umount docker docker-compose podman* nerdctl buildah colima lima* \
        vagrant kubectl k9s oc minikube kind k3d skaffold tilt act devcontainer", Always, "sudo make"),
    outside("systemctl journalctl service launchctl supervisorctl pm2 crontab at shutdown reboot dmesg sysctl iptables nft ufw ip \
        ifconfig useradd usermod passwd pg_ctl* nginx ldconfig mkcert nmcli arp route timedatectl loginctl busctl gsettings", Always, "systemctl restart app"),
    outside("ps pgrep pkill killall pidof pstree top htop lsof fuser ss netstat kill-port nvidia-smi who last lsblk lsusb", Always, "lsof -i :3000"),
    outside("gdb lldb py-spy perf", Flag("-p --pid*"), "gdb -p 123"),
    outside("tmux screen zellij *mux open xdg-open code cursor osascript pbcopy pbpaste xclip xsel wl-copy wl-paste notify-send \
        defaults security gpg adb xcrun *-browser playwright-cli powershell pwsh cmd xdotool say screencapture", Always, "tmux kill-server"),
    // What writes to `.git` for itself.
    outside(HOOK_MANAGERS, Words("install*|uninstall|init*|autoupdate|add|clean|gc"), "pre-commit install"),
    Entry { want: Want::Git, ..outside("lint-staged lefthook pre-commit prek", Always, "pre-commit run --all-files") },
    outside("jj husky simple-git-hooks git-*-repo cz git-cz", Always, "jj new"),
    outside(TASK_RUNNERS, Task("deploy* publish* release install uninstall docker* *vulncheck audit"), "make deploy-staging"),
    Entry { want: Want::Loopback, ..outside("kafka-* nats", Always, "nats pub a b") },
    Entry { want: Want::Loopback, ..outside("prisma drizzle-kit alembic", Words("migrate|db|studio|upgrade|downgrade"), "prisma migrate dev") },
    Entry { want: Want::Detach, ..outside("nohup setsid disown daemonize", Always, "nohup ./worker") },
    // Servers and watchers.
    stays(TASK_RUNNERS, Task("dev start serve server watch preview storybook *:watch *:dev *:serve"), "npm run dev:web"),
    stays("watch watchexec entr nodemon air cargo-watch http-server live-server serve http.server uvicorn gunicorn hypercorn \
        redis-server mongod postgres webpack-dev-server", Always, "python3 -m http.server"),
    stays("vite next nuxt nuxi astro remix ng webpack react-scripts expo storybook vitest cargo flask fastapi hugo rails jupyter \
        streamlit", Words("dev|start|preview|watch|server|s|lab|notebook"), "next dev"),
    stays("flask streamlit", Flag("run"), "flask --app a run"),
    stays("vite", NoOperand, "vite --host"),
    stays("python* django-admin", Flag("runserver"), "python manage.py runserver"),
    stays("tsc rollup webpack", Flag("-w"), "tsc -w"),
    stays("tsx", Words("watch"), "tsx watch a.ts"),
    stays("php", Flag("-S"), "php -S 0:8000"),
    stays("php", Words("artisan serve"), "php artisan serve"),
    stays("dotnet", Words("watch"), "dotnet watch"),
    stays("gradle gradlew mvn mvnw mix", Flag("bootRun spring-boot:run quarkus:dev phx.server"), "./gradlew bootRun"),
    stays("tail", Flag("-f -F --follow*"), "tail -f a.log"),
];

/// What these words mean to nearly any program that is not one of the [`FILE_TOOLS`].
#[rustfmt::skip]
const COMMON: &[Entry] = &[
    outside("*", Words("install|login|logout|auth|deploy|publish|upload|push|pull"), "acme auth status"),
    stays("*", Words("serve"), "mkdocs serve"),
];

pub(in crate::shell) fn only_describes(call: Call<'_>) -> bool {
    call.has("--help") || matches!(call.args, [only] if any_matches("--version -v -V -h", only.text()))
}

pub(in crate::shell) fn installs_hooks(call: Call<'_>) -> bool {
    call.is(HOOK_MANAGERS) || (call.name == "git" && call.has("config lfs *hooksPath* *hookspath*"))
}

/// Whether it may load code from the project. Any program that is not known may. `want` is its own.
pub(in crate::shell) fn may_run_project_code(call: Call<'_>, want: Option<Want>) -> bool {
    let is_own = call.program.text().contains('/') && !call.program.text().starts_with("/usr/");
    let runs_inline =
        call.is(super::launchers::INTERPRETERS) && (call.has("-c -e -p --eval -") || call.args.is_empty());
    match want {
        _ if is_own => true,
        _ if only_describes(call)
            || runs_inline
            || [FILE_TOOLS, TEXT_TOOLS, INERT].iter().any(|names| call.is(names)) =>
        {
            false
        }
        Some(Want::Outside) => call.is(BUILDERS) || find(ENTRIES, call, &operands(call)).is_none(),
        Some(Want::Registry) => !call.is(PACKAGE_MANAGERS) || call.has("dlx"),
        _ => true,
    }
}

pub(in crate::shell) fn of(call: Call<'_>) -> Option<Want> {
    if only_describes(call) || call.is(TEXT_TOOLS) {
        return None;
    }
    if call.name == "kill" {
        // A number that was typed is not that of a process that has yet to start.
        let is_typed = call.texts().any(|id| id.parse::<u32>().is_ok_and(|id| id > 0));
        return Some(if is_typed { Want::Outside } else { Want::Signal });
    }
    let operands = operands(call);
    let is_file = |name: &&str| call.world.cwd.as_ref().is_some_and(|cwd| cwd.real.join(name).exists());
    let common = || {
        let found = find(COMMON, call, &operands).filter(|_| !call.is(FILE_TOOLS) && !call.is(TEST_RUNNERS));
        found.filter(|_| call.is(TASK_RUNNERS) || !operands.first().is_some_and(is_file))
    };
    let watches = || (call.has("--watch --watchAll --watch=true") && !call.is(FILE_TOOLS)).then_some(Want::Stay);
    find(ENTRIES, call, &operands).or_else(common).or_else(watches)
}

/// Only its name counts, since its other words are those of the command that it runs.
pub(in crate::shell) fn of_wrapper(call: Call<'_>) -> Option<Want> {
    ENTRIES.iter().find(|entry| matches!(entry.when, Always) && call.is(entry.programs)).map(|entry| entry.want)
}

fn find(entries: &[Entry], call: Call<'_>, operands: &[&str]) -> Option<Want> {
    let is_match = |word: &str, choices: &str| choices.split('|').any(|choice| any_matches(choice, word));
    let starts_with = |form: &str| {
        let mut given = operands.iter();
        form.split_whitespace().all(|choices| given.next().is_some_and(|word| is_match(word, choices)))
    };
    let applies = |entry: &&Entry| match entry.when {
        Always => true,
        Words(forms) => forms.split(',').any(starts_with),
        Task(names) => (operands.iter().find(|word| !any_matches("run run-script task", word)))
            .is_some_and(|name| any_matches(names, name) || any_matches(names, name.split(':').next().unwrap_or(name))),
        Flag(flags) => call.has(flags),
        NoOperand => operands.is_empty(),
    };
    // A script of the project's may have any name.
    let is_own = !call.program.text().contains("bin/") && Path::new(call.program.text()).starts_with(".");
    // Searching a list for the name is much quicker than matching each of its words.
    let may_be_named = |names: &str| names.contains(call.name) || names.contains('*');
    let is_named = |entry: &&Entry| {
        may_be_named(entry.programs) && call.is(entry.programs) && !(is_own && matches!(entry.when, Always))
    };
    entries.iter().filter(is_named).filter(applies).find(|entry| !call.has(entry.unless)).map(|entry| entry.want)
}

/// The words that may be subcommands.
pub(in crate::shell) fn operands<'c>(call: Call<'c>) -> Vec<&'c str> {
    if call.name == "npm" {
        let mut options = package_managers::options(call.name, call.texts());
        options.operands.truncate(options.separator.unwrap_or(3).min(3));
        return options.operands;
    }
    let takes_value = |flag: &str| any_matches(VALUED_FLAGS, flag);
    let words = call.with_previous().map(|(arg, before)| (arg.text(), before)).take_while(|(text, _)| *text != "--");
    let operands = words.filter(|(text, before)| !text.starts_with(['-', '+']) && !takes_value(before));
    let skipped = if call.name == "yarn" && call.texts().next() == Some("workspace") { 2 } else { 0 };
    operands.map(|(text, _)| text).skip(skipped).take(3).collect()
}

#[test]
fn each_example_is_found_by_its_own_entry() {
    use crate::shell::expand::{Arg, World};
    let world = World { cwd: None, variables: Default::default(), succeeded: None, is_unlikely: false };
    let input = Default::default();
    for entry in ENTRIES.iter().chain(COMMON) {
        let words: Vec<_> = entry.example.split(' ').map(Arg::literal).collect();
        let call = Call::new(&words[0], &words[1..], &world, &input);
        let inner = super::launchers::launched(call).filter(|_| !call.is(entry.programs));
        let call = inner.unwrap_or(call);
        assert_eq!(find(std::slice::from_ref(entry), call, &operands(call)), Some(entry.want), "{}", entry.example);
        assert_eq!(of(call), Some(entry.want), "{}", entry.example);
    }
}
