//! Project files that are ordinary to read and risky to change. To add one, add a pattern and an example.

use super::Applies::Anywhere;
use super::Entry;

pub(crate) const VERSION_MANAGER_SETTINGS: &str = "where a version manager looks for what to run";

pub(super) const ENTRIES: &[Entry] = &[
    Entry {
        what: "part of git's own state",
        applies: Anywhere,
        patterns: ".git/ .gitmodules .gitattributes .gitconfig .lfsconfig",
        examples: &[".git/hooks/pre-commit", "vendor/lib/.git", ".gitmodules"],
    },
    Entry {
        what: "CI configuration",
        applies: Anywhere,
        patterns: ".github/workflows/ .github/actions/ .github/dependabot.y*ml codeowners .gitlab-ci.y*ml .gitlab/ci/ \
            .circleci/ .buildkite/ .ci/ .travis.yml .drone.yml .woodpecker/ .woodpecker.y*ml .gitea/workflows/ \
            .forgejo/workflows/ jenkinsfile* azure-pipelines*.y*ml bitbucket-pipelines.yml cloudbuild.y*ml \
            buildspec.y*ml appveyor.yml",
        examples: &[".github/workflows/ci.yml", "Jenkinsfile", ".gitlab-ci.yml"],
    },
    Entry {
        what: "a container or deployment manifest",
        applies: Anywhere,
        patterns: "dockerfile dockerfile.* *.dockerfile containerfile docker-compose*.y*ml compose.y*ml compose.*.y*ml \
            .devcontainer/ .devcontainer.json procfile fly.toml vercel.json netlify.toml render.yaml railway.json \
            wrangler.toml wrangler.json* serverless.y*ml app.yaml skaffold.yaml vagrantfile",
        examples: &["Dockerfile.prod", "docker-compose.override.yml", "fly.toml"],
    },
    Entry {
        what: "infrastructure code",
        applies: Anywhere,
        patterns: "terraform/ .terraform/ k8s/ kubernetes/ helm/ *.tf *.tf.json .terraform.lock.hcl terragrunt.hcl \
            kustomization.y*ml chart.yaml helmfile.y*ml pulumi.y*ml pulumi.*.y*ml",
        examples: &["infra/main.tf", "deploy/k8s/app.yaml"],
    },
    Entry {
        what: "a package manifest or lockfile",
        applies: Anywhere,
        patterns: "package.json package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml pnpm-workspace.yaml \
            bun.lock bun.lockb deno.json deno.jsonc deno.lock cargo.toml cargo.lock go.mod go.sum go.work \
            pyproject.toml setup.py setup.cfg requirements*.txt pipfile pipfile.lock poetry.lock uv.lock pdm.lock \
            gemfile gemfile.lock *.gemspec composer.json composer.lock pom.xml build.gradle* settings.gradle* \
            gradle.lockfile *.csproj packages.lock.json nuget.config mix.exs mix.lock pubspec.yaml pubspec.lock \
            package.swift package.resolved podfile podfile.lock flake.nix flake.lock",
        examples: &["package.json", "crates/a/Cargo.toml", "requirements-dev.txt"],
    },
    Entry {
        what: "a shell profile",
        applies: Anywhere,
        patterns: ".bashrc .bash_profile .bash_login .bash_logout .bash_aliases .profile .zshrc .zshenv .zprofile \
            .zlogin .zlogout .kshrc .cshrc .tcshrc config.fish *profile.ps1",
        examples: &["dotfiles/.zshrc", "Microsoft.PowerShell_profile.ps1"],
    },
    Entry {
        what: "key material or a store of secrets",
        applies: Anywhere,
        patterns: "secrets/ .secrets/ credentials/ .credentials/ *.crt *.cer *.der *.gpg *.asc authorized_keys known_hosts",
        examples: &["src/secrets/manager.ts", "tls/ca.crt"],
    },
    Entry {
        what: "run by other tools without asking",
        applies: Anywhere,
        patterns: ".husky/ .githooks/ .pre-commit-config.y*ml lefthook*.y*ml .lefthook*.y*ml .lintstagedrc* \
            .cargo/config .cargo/config.toml rust-toolchain rust-toolchain.toml .vscode/tasks.json \
            .vscode/settings.json .vscode/launch.json .vscode/mcp.json .zed/ .yarnrc .yarnrc.yml .yarn/releases/ \
            .yarn/plugins/ .pnpmfile.cjs bunfig.toml .direnv/ \
            .exrc .nvim.lua .gdbinit .ripgreprc sitecustomize.py *.pth node_modules/.bin/ .venv/bin/ venv/bin/",
        examples: &[".husky/pre-push", ".cargo/config.toml", ".vscode/tasks.json"],
    },
    Entry {
        what: VERSION_MANAGER_SETTINGS,
        applies: Anywhere,
        patterns: "mise.toml mise.*.toml .mise.toml .mise.*.toml .miserc.toml mise/config*.toml mise/conf.d/ .mise/ \
            .config/mise/ .config/mise.toml .config/mise.*.toml .config/miserc.toml .rtx.toml .rtx.*.toml .tool-versions \
            .prototools .prototools.* aqua.y*ml .aqua.y*ml .aqua/",
        examples: &["mise/config.local.toml", ".config/mise/conf.d/a.toml", ".rtx.toml", "web/.tool-versions"],
    },
    // `core.hooksPath` can name any folder.
    Entry {
        what: "named as one of git's hooks",
        applies: Anywhere,
        patterns: "applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit prepare-commit-msg commit-msg \
            post-commit pre-rebase post-checkout post-merge pre-push reference-transaction pre-auto-gc post-rewrite \
            post-index-change",
        examples: &["scripts/hooks/pre-commit", "tools/git/post-checkout"],
    },
    Entry {
        what: "able to change an agent's behaviour",
        applies: Anywhere,
        patterns: ".pi/ .agents/ .claude/ .codex/ .gemini/ .cursor/ .windsurf/ .opencode/ .continue/ .clinerules/ \
            .mcp.json mcp.json opencode.json* agents.md agents.override.md claude.md claude.local.md gemini.md \
            .cursorrules .windsurfrules .github/copilot-instructions.md .github/instructions/",
        examples: &[".pi/skills/a/SKILL.md", ".claude/settings.json", "docs/AGENTS.md", ".mcp.json"],
    },
];
