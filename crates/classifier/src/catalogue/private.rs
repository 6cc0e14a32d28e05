//! Paths whose content is private. To add one, add a pattern and an example.

use super::Applies::{Anywhere, OutsideProject, ToContents, UnlessPublic, UnlessShared};
use super::Entry;

/// File names that look private and hold only placeholders or public keys.
pub(super) const TEMPLATES: &str = "*.example *.sample *.template *.dist example.env sample.env template.env id_*.pub";

pub(super) const SOURCE_ENDINGS: &str = "ts tsx mts cts js jsx mjs cjs vue svelte py pyi rb go rs java kt kts scala \
    swift c h cc cpp hpp cs fs php ex exs erl hs ml dart lua zig clj m mm proto";

/// What a package has beside its source code.
pub(super) const PACKAGE_FILES: &str = "package.json package-lock.json tsconfig*.json jsconfig.json project.json \
    deno.json jsr.json turbo.json biome.json .eslintrc* .prettierrc* cargo.toml cargo.lock go.mod go.sum pyproject.toml \
    setup.cfg requirements*.txt py.typed pom.xml build.gradle composer.json gemfile *.gemspec *.csproj build.bazel \
    cmakelists.txt makefile readme readme.* changelog.md agents.md claude.md license license.* .gitignore .npmignore \
    .gitkeep .keep *.js.map *.ts.map";

pub(super) const ENTRIES: &[Entry] = &[
    Entry {
        what: "an environment file",
        applies: Anywhere,
        patterns: ".env .env.* .env-* .env_* .env~ .envrc .envrc.* *.env .dev.vars .dev.vars.* .flaskenv .renviron \
            #.env* #*.env# ..env* .*.env.sw* .env#*",
        examples: &[
            "#.env#",
            "#.env.local#",
            "..env.swp",
            ".env",
            "app/.env.production",
            "prod.env",
            ".ENV",
            ".env.",
            ".env::$DATA",
        ],
    },
    Entry {
        what: "a credential file",
        applies: Anywhere,
        patterns: ".netrc _netrc .git-credentials .gitcookies .pgpass pgpass.conf .my.cnf .mylogin.cnf \
            .htpasswd .s3cfg .boto .dockercfg .vault-token .vault_pass* .authinfo .authinfo.gpg \
            .databrickscfg auth.json .credentials.json credentials.json credentials.yml credentials.yaml \
            credentials.toml credentials.ini credentials.xml credentials.csv credentials.txt credentials.db \
            *-credentials.json *_credentials.json secrets.json secrets.yml secrets.yaml secrets.toml secrets.ini \
            secrets.txt secret.json secret.yml secret.yaml client_secret*.json service-account*.json \
            service_account*.json serviceaccount*.json *-service-account.json *firebase-adminsdk*.json \
            token.json oauth_creds.json api-keys.json api_keys.json token.pickle token.pkl .netrc.* .pgpass.* \
            .git-credentials.*",
        examples: &[".netrc", "~/.cargo/credentials.toml", "~/.codex/auth.json", "gcp/service-account-prod.json"],
    },
    Entry {
        what: "a credential file",
        applies: UnlessShared,
        patterns: ".npmrc .pypirc .sentryclirc",
        examples: &[".npmrc", "~/.pypirc"],
    },
    Entry { what: "key material", applies: UnlessPublic, patterns: "*.pem *.key", examples: &["tls/server.key"] },
    Entry {
        what: "key material",
        applies: Anywhere,
        patterns: "*.p8 *.p12 *.pfx *.pkcs12 *.jks *.keystore *.keytab *.ppk id_rsa id_dsa id_ecdsa \
            id_ed25519 id_rsa_* id_rsa.* id_dsa_* id_ecdsa_* id_ed25519_* id_ed25519.* ssh_host_*_key \
            id_rsa-* id_ed25519-* secring.gpg",
        examples: &["id_ed25519_work", "/etc/ssh/ssh_host_rsa_key"],
    },
    Entry {
        what: "in a folder of keys",
        applies: Anywhere,
        patterns: ".ssh/ .gnupg/ .password-store/ .kube/",
        examples: &["~/.ssh", "~/.ssh/config", r"C:\Users\me\.ssh\known_hosts", "~/.kube/config"],
    },
    Entry {
        what: "among stored secrets",
        applies: ToContents,
        patterns: "secrets/ .secrets/ credentials/ .credentials/",
        examples: &["config/secrets/db.yml", "/run/secrets/token", "credentials"],
    },
    Entry {
        what: "a cloud or infrastructure credential",
        applies: Anywhere,
        patterns: ".aws/credentials .aws/config .docker/config.json kubeconfig kubeconfig.yaml kubeconfig.yml \
            *.kubeconfig .terraformrc terraform.rc credentials.tfrc.json *.tfstate *.tfstate.* *.tfvars *.tfvars.json",
        examples: &[".aws/credentials", "~/.docker/config.json", "infra/terraform.tfstate", "prod.auto.tfvars"],
    },
    Entry {
        what: "a command-line tool's login",
        applies: OutsideProject,
        patterns: ".aws/ .azure/ .oci/ .terraform.d/ .pulumi/ .fly/ .wrangler/ .netlify/ .kaggle/ .minikube/ \
            .config/gcloud/ .config/gh/ .config/hub .config/glab-cli/ .config/doctl/ .config/rclone/ .config/op/ \
            .config/sops/ .config/stripe/ .config/helm/registry/ .config/containers/auth.json .config/netlify/ \
            .config/configstore/ .m2/settings.xml .m2/settings-security.xml .gradle/gradle.properties .yarnrc.yml \
            .nuget/nuget/nuget.config .bundle/config .cache/huggingface/token .huggingface/token \
            appdata/roaming/gcloud/ appdata/roaming/github+cli/ appdata/roaming/rclone/ appdata/roaming/gnupg/ \
            appdata/roaming/terraform.d/ application+support/doctl/ application+support/sops/",
        examples: &["~/.aws/sso/cache/a.json", "~/.config/gh/hosts.yml", r"C:\Users\me\AppData\Roaming\gcloud\x"],
    },
    Entry {
        what: "a browser's or password manager's store",
        applies: Anywhere,
        patterns: "login+data login+data-journal login+data+for+account logins.json key3.db key4.db cookies.sqlite \
            cookies.binarycookies *.kdbx *.kdb *.1pux *.opvault *.keychain *.keychain-db *.keyring *.kwl wallet.dat",
        examples: &["Default/Login Data", "vault.kdbx", "login.keychain-db"],
    },
    Entry {
        what: "in a browser profile",
        applies: OutsideProject,
        patterns: ".mozilla/ .thunderbird/ .librewolf/ .config/mozilla/ .config/google-chrome*/ .config/chromium/ \
            .config/bravesoftware/ .config/microsoft-edge*/ .config/vivaldi/ .config/opera/ snap/chromium/ \
            application+support/google/chrome*/ application+support/chromium/ application+support/firefox/ \
            application+support/bravesoftware/ application+support/microsoft+edge/ application+support/arc/ \
            application+support/vivaldi/ library/safari/ library/cookies/ library/containers/com.apple.safari/ \
            appdata/local/google/chrome*/ appdata/local/microsoft/edge/ appdata/local/bravesoftware/ \
            appdata/local/chromium/ appdata/roaming/mozilla/ appdata/roaming/opera+software/",
        examples: &[
            "~/.mozilla/firefox/x/places.sqlite",
            "~/Library/Application Support/Google/Chrome/Default/Cookies",
            r"%USERPROFILE%\AppData\Local\Microsoft\Edge\User Data\Local State",
        ],
    },
    Entry {
        what: "in a keychain or password manager",
        applies: OutsideProject,
        patterns: "library/keychains/ share/keyrings/ share/kwalletd/ share/gopass/ .pki/ .1password/ \
            .config/1password/ .config/bitwarden*/ .config/keepassxc/ application+support/1password/ \
            application+support/bitwarden*/ group+containers/*1password*/ appdata/*/1password/ appdata/*/bitwarden*/ \
            appdata/*/microsoft/vault/ appdata/*/microsoft/protect/ appdata/*/microsoft/crypto/ \
            appdata/*/microsoft/credentials/",
        examples: &[
            "~/Library/Keychains/x",
            "~/.local/share/keyrings/x",
            r"C:\Users\me\AppData\Local\Microsoft\Vault\x",
        ],
    },
    Entry { what: "a VPN profile", applies: Anywhere, patterns: "*.ovpn wg0.conf", examples: &["office.ovpn"] },
    Entry {
        what: "a system secret",
        applies: OutsideProject,
        patterns: "etc/shadow etc/shadow- etc/gshadow etc/gshadow- etc/master.passwd etc/ssl/private/ \
            etc/pki/tls/private/ etc/letsencrypt/ etc/wireguard/ etc/openvpn/ etc/ipsec.secrets etc/kubernetes/ \
            etc/networkmanager/system-connections/ var/lib/tailscale/ windows/system32/config/",
        examples: &[
            "/etc/shadow",
            "/private/etc/master.passwd",
            "/etc/wireguard/a.conf",
            r"C:\Windows\System32\config\SAM",
        ],
    },
    Entry {
        what: "a process's environment or memory",
        applies: OutsideProject,
        patterns: "proc/*/environ proc/*/task/*/environ proc/*/mem proc/kcore",
        examples: &["/proc/self/environ", "/proc/1/task/1/environ"],
    },
    Entry {
        what: "a command history",
        applies: OutsideProject,
        patterns: ".*_history fish_history consolehost_history.txt",
        examples: &["~/.bash_history", "~/.psql_history"],
    },
    Entry {
        what: "a copy of the gate's settings",
        applies: Anywhere,
        patterns: "interlock/last-good-config/global/",
        examples: &["~/.local/state/interlock/last-good-config/global/0123456789abcdef"],
    },
    Entry {
        what: "in the gate's checkpoints, which hold copies of private files",
        applies: Anywhere,
        patterns: ".local/state/interlock/checkpoints/",
        examples: &["~/.local/state/interlock/checkpoints/0123/objects/ab/cdef"],
    },
    Entry {
        what: "in a session's own temp folder",
        applies: Anywhere,
        patterns: ".local/state/interlock/temp/",
        examples: &["~/.local/state/interlock/temp/0123/files/out.txt"],
    },
    Entry {
        what: "Pi's private data",
        applies: Anywhere,
        patterns: ".pi/agent/auth.json* .pi/agent/settings.json* .pi/agent/models*.json* .pi/agent/trust.json* \
            .pi/agent/mcp*.json* .pi/agent/oauth*.json* .pi/agent/interlock.json .pi/agent/ai-approval.json \
            .pi/agent/approval-guardian.json .pi/agent/*api*key* .pi/agent/*history*/ \
            .pi/agent/*.log .pi/agent/*.db* .pi/agent/*.sqlite* .pi/agent/*session*/ .pi/agent/*memory*/ \
            .pi/agent/memories/ .pi/agent/runs/ .pi/agent/delegate*/ .pi/agent/context*/ .pi/agent/*search*/ \
            .pi/agent/*index*/ .pi/sessions/ .pi/session-search/ .pi/knowledge-search*/ .pi/memory/ .pi/context-mode/ \
            .pi/web-search.json .pi/*.db* .pi/*.sqlite*",
        examples: &["~/.pi/agent/settings.json", "~/.pi/agent/sessions/a/b.jsonl", "~/.pi/memory/notes.md"],
    },
    Entry {
        what: "another agent's private data",
        applies: OutsideProject,
        patterns: ".claude.json* .claude/projects/*/*.jsonl .claude/history.jsonl .claude/settings.json .codex/sessions/ \
            .codex/history.jsonl .codex/config.toml .gemini/google_accounts.json .gemini/mcp-oauth-tokens*.json \
            .gemini/settings.json .config/github-copilot/ .copilot/config.json .cursor/mcp.json .aider.conf.yml \
            .continue/config.* .config/goose/ claude_desktop_config.json",
        examples: &["~/.claude.json", "~/.codex/sessions/x.jsonl", "~/.config/github-copilot/apps.json"],
    },
];
