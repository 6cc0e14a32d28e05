//! Commands whose job is to print a secret. To add one, add an entry; a test runs its examples.

use super::git::git_subcommand;
use crate::shell::flow::Call;
use crate::wildcard::any_matches;

#[cfg_attr(not(test), expect(dead_code, reason = "examples are read by tests"))]
struct Printer {
    programs: &'static str,
    /// The command holds a word from each of these lists, wherever its options put them.
    words: &'static [&'static str],
    /// With one of these words, it prints no secret.
    unless: &'static str,
    example: &'static str,
    near_miss: &'static str,
}

const NO_COMPOSE_VALUES: &str =
    "-q --quiet --services --volumes --networks --profiles --images --hash* exec run up logs build";

#[rustfmt::skip]
const PRINTERS: &[Printer] = &[
    Printer { programs: "docker-credential-* git-credential-*", words: &["get fill"], unless: "",
        example: "docker-credential-pass get", near_miss: "docker-credential-pass version" },
    Printer { programs: "docker podman", words: &["compose", "config convert"], unless: NO_COMPOSE_VALUES,
        example: "docker compose -f a.yml config", near_miss: "docker compose config --services" },
    Printer { programs: "docker-compose podman-compose", words: &["config convert"], unless: NO_COMPOSE_VALUES,
        example: "docker-compose config", near_miss: "docker-compose config -q" },
    Printer { programs: "docker podman", words: &["inspect", "*.Env*"], unless: "",
        example: "docker inspect -f '{{.Config.Env}}' web", near_miss: "docker inspect -f '{{.State}}' web" },
    Printer { programs: "docker podman docker-compose kubectl oc heroku", words: &["exec run", "printenv env"], unless: "*=* PATH HOME",
        example: "kubectl exec web -- printenv", near_miss: "docker exec web env A=1 make" },
    Printer { programs: "heroku", words: &["config config:get auth:token pg:credentials:url redis:credentials authorizations:create"], unless: "",
        example: "heroku config -a shop", near_miss: "heroku config:set A=1" },
    Printer { programs: "kubectl oc", words: &["get", "secret secrets secret.* secrets.* secret/* secrets/* secret,* secrets,* *,secret *,secrets", "-o* --output* --template*"], unless: "name wide -oname -owide *=name *=wide",
        example: "kubectl -n a get Secret db -o yaml", near_miss: "kubectl get secrets -o name" },
    Printer { programs: "kubectl oc", words: &["config", "view", "--raw* --flatten*"], unless: "",
        example: "kubectl config view --raw", near_miss: "kubectl config view" },
    Printer { programs: "kubectl oc", words: &["create", "token"], unless: "secret",
        example: "kubectl create token builder", near_miss: "kubectl create namespace a" },
    Printer { programs: "oc", words: &["whoami", "-t"], unless: "",
        example: "oc whoami -t", near_miss: "oc whoami" },
    Printer { programs: "helm", words: &["get", "values all manifest"], unless: "",
        example: "helm get values shop", near_miss: "helm get notes shop" },
    Printer { programs: "vault bao", words: &["read get unwrap print login"], unless: "metadata policy",
        example: "vault kv get secret/db", near_miss: "vault kv list secret" },
    Printer { programs: "vault bao", words: &["token", "create lookup"], unless: "",
        example: "vault token lookup", near_miss: "vault status" },
    Printer { programs: "aws", words: &["get-secret-value batch-get-secret-value --with-decryption export-credentials get-login-password get-login get-authorization-token get-session-token get-federation-token assume-role* get-role-credentials create-access-key get-token generate-db-auth-token decrypt"], unless: "",
        example: "aws --profile a ssm get-parameter --name b --with-decryption", near_miss: "aws secretsmanager list-secrets" },
    Printer { programs: "aws", words: &["configure", "get", "*key* *token* *secret*"], unless: "",
        example: "aws configure get aws_secret_access_key", near_miss: "aws configure get region" },
    Printer { programs: "aws-vault", words: &["export"], unless: "",
        example: "aws-vault export dev", near_miss: "aws-vault list" },
    Printer { programs: "gcloud", words: &["print-*-token config-helper get-key-string"], unless: "",
        example: "gcloud auth application-default print-access-token", near_miss: "gcloud auth list" },
    Printer { programs: "gcloud", words: &["secrets", "access"], unless: "",
        example: "gcloud secrets versions access latest --secret a", near_miss: "gcloud secrets list" },
    Printer { programs: "az", words: &["get-access-token show-connection-string create-for-rbac list-keys --expose-token list-publishing-*"], unless: "",
        example: "az account get-access-token", near_miss: "az account show" },
    Printer { programs: "az", words: &["secret credential", "show download reset"], unless: "",
        example: "az keyvault secret show -n a", near_miss: "az keyvault secret list" },
    Printer { programs: "az", words: &["keys appsettings", "list"], unless: "",
        example: "az storage account keys list", near_miss: "az storage account list" },
    Printer { programs: "gh glab", words: &["auth", "token -t -at git-credential"], unless: "login search pr issue",
        example: "gh auth status -t", near_miss: "gh auth status" },
    Printer { programs: "gh glab", words: &["config", "get", "*token"], unless: "",
        example: "gh config get -h github.com oauth_token", near_miss: "gh config get editor" },
    Printer { programs: "uv", words: &["auth", "token helper"], unless: "login run",
        example: "uv auth token example.invalid", near_miss: "uv auth dir" },
    Printer { programs: "glab", words: &["variable", "get export"], unless: "",
        example: "glab variable get A", near_miss: "glab mr list" },
    Printer { programs: "op", words: &["read inject --reveal"], unless: "",
        example: "op read op://a/b/c", near_miss: "op vault list" },
    Printer { programs: "op", words: &["item document", "get"], unless: "",
        example: "op item get db", near_miss: "op item list" },
    Printer { programs: "bw rbw lpass keepassxc-cli", words: &["get show export unlock items"], unless: "",
        example: "bw get password db", near_miss: "bw status" },
    Printer { programs: "bws", words: &["secret", "get list"], unless: "",
        example: "bws secret list", near_miss: "bws project list" },
    Printer { programs: "pass gopass", words: &["*"], unless: "ls list find search init insert add edit rm remove delete mv cp git sync help version --version",
        example: "pass work/db", near_miss: "pass ls" },
    Printer { programs: "security", words: &["find-*-password", "-w -g -gw -wa -ws -ga -gs"], unless: "",
        example: "security find-generic-password -s a -w", near_miss: "security find-identity -v" },
    Printer { programs: "security", words: &["dump-keychain export"], unless: "",
        example: "security dump-keychain -d", near_miss: "security list-keychains" },
    Printer { programs: "secret-tool keyring", words: &["lookup search get"], unless: "",
        example: "secret-tool lookup service a", near_miss: "secret-tool clear service a" },
    Printer { programs: "sops age rage gpg gpg2", words: &["-d --decrypt decrypt"], unless: "",
        example: "gpg -dq a.gpg", near_miss: "sops -e a.yaml" },
    Printer { programs: "gpg gpg2", words: &["--export-secret*"], unless: "",
        example: "gpg --armor --export-secret-keys", near_miss: "gpg --armor --export" },
    Printer { programs: "ansible-vault", words: &["view decrypt"], unless: "",
        example: "ansible-vault view a.yml", near_miss: "ansible-vault encrypt a.yml" },
    Printer { programs: "npm pnpm yarn", words: &["get", "*_auth* *Token *token *password *npmAuthIdent"], unless: "",
        example: "npm config get //registry.example.invalid/:_authToken", near_miss: "npm config get registry" },
    Printer { programs: "npm", words: &["token", "create"], unless: "",
        example: "npm token create", near_miss: "npm token list" },
    Printer { programs: "terraform tofu terragrunt", words: &["output"], unless: "plan apply",
        example: "terraform output -raw password", near_miss: "terraform plan" },
    Printer { programs: "terraform tofu terragrunt", words: &["state show", "pull -json"], unless: "",
        example: "terraform state pull", near_miss: "terraform state list" },
    Printer { programs: "pulumi", words: &["--show-secrets"], unless: "",
        example: "pulumi config --show-secrets", near_miss: "pulumi config" },
    Printer { programs: "doppler infisical", words: &["secrets export"], unless: "set delete upload --only-names",
        example: "doppler secrets download --no-file", near_miss: "doppler secrets --only-names" },
    Printer { programs: "doppler", words: &["configure", "token --plain"], unless: "set",
        example: "doppler configure get token", near_miss: "doppler projects" },
    Printer { programs: "fly flyctl", words: &["auth tokens", "token create"], unless: "",
        example: "fly auth token", near_miss: "fly auth whoami" },
    Printer { programs: "netlify", words: &["env:get env:list"], unless: "",
        example: "netlify env:get A", near_miss: "netlify status" },
    Printer { programs: "railway", words: &["variables"], unless: "--set set",
        example: "railway variables", near_miss: "railway status" },
    Printer { programs: "firebase", words: &["functions:secrets:access functions:config:get login:ci"], unless: "",
        example: "firebase functions:secrets:access A", near_miss: "firebase deploy" },
    Printer { programs: "rails rake", words: &["credentials:show secrets:show"], unless: "",
        example: "bin/rails credentials:show", near_miss: "bin/rails routes" },
    Printer { programs: "dotenvx", words: &["get decrypt keypair"], unless: "run",
        example: "dotenvx get A", near_miss: "dotenvx encrypt" },
    Printer { programs: "rclone", words: &["config", "show dump"], unless: "",
        example: "rclone config dump", near_miss: "rclone config file" },
    Printer { programs: "nmcli", words: &["--show-secrets show-password"], unless: "",
        example: "nmcli device wifi show-password", near_miss: "nmcli device" },
    Printer { programs: "vercel", words: &["env", "pull"], unless: "",
        example: "vercel env pull", near_miss: "vercel env ls" },
    Printer { programs: "kubectl", words: &["view-secret"], unless: "",
        example: "kubectl view-secret db", near_miss: "kubectl get pods" },
    Printer { programs: "supabase", words: &["api-keys"], unless: "",
        example: "supabase projects api-keys", near_miss: "supabase projects list" },
    Printer { programs: "stripe", words: &["config", "--list"], unless: "",
        example: "stripe config --list", near_miss: "stripe logs tail" },
    Printer { programs: "doctl hf huggingface-cli wrangler turso", words: &["auth", "token"], unless: "",
        example: "hf auth token", near_miss: "hf auth whoami" },
    Printer { programs: "doctl", words: &["kubeconfig", "show"], unless: "",
        example: "doctl kubernetes cluster kubeconfig show a", near_miss: "doctl kubernetes cluster list" },
    Printer { programs: "turso pscale", words: &["tokens password", "create"], unless: "",
        example: "turso db tokens create a", near_miss: "turso db list" },
    Printer { programs: "neon neonctl", words: &["connection-string"], unless: "",
        example: "neonctl connection-string", near_miss: "neonctl branches list" },
    Printer { programs: "argocd gcloud", words: &["generate-token generate-login-token create-token"], unless: "",
        example: "argocd account generate-token", near_miss: "argocd app list" },
    Printer { programs: "chamber berglas", words: &["read env export access"], unless: "exec",
        example: "chamber read app key", near_miss: "chamber list app" },
    Printer { programs: "dotnet", words: &["user-secrets", "list"], unless: "",
        example: "dotnet user-secrets list", near_miss: "dotnet user-secrets init" },
    Printer { programs: "direnv", words: &["export dump"], unless: "exec",
        example: "direnv export bash", near_miss: "direnv status" },
    Printer { programs: "systemctl tmux", words: &["show-environment showenv"], unless: "",
        example: "systemctl --user show-environment", near_miss: "systemctl status" },
    Printer { programs: "wg", words: &["showconf private-key dump"], unless: "set",
        example: "wg showconf wg0", near_miss: "wg show" },
    Printer { programs: "kubeseal", words: &["--recovery-unseal"], unless: "",
        example: "kubeseal --recovery-unseal", near_miss: "kubeseal --fetch-cert" },
    Printer { programs: "ssh", words: &["printenv"], unless: "PATH HOME",
        example: "ssh web printenv", near_miss: "ssh web uptime" },
];

pub(in crate::shell) fn prints_secret(call: Call<'_>) -> bool {
    if call.name == "git" {
        let subcommand = git_subcommand(call.args).2.first();
        return subcommand.is_some_and(|word| any_matches("credential credential-*", word.text()))
            && call.has("fill get");
    }
    // Kubernetes takes a resource's name in any case, and most programs take several letters after one dash.
    let has = |words: &str| {
        let is_letter = |word: &&str| word.len() == 2 && word.starts_with('-');
        let letters: String = words.split(' ').filter(is_letter).map(|word| word.trim_start_matches('-')).collect();
        let is_cluster =
            |text: &&str| text.strip_prefix('-').is_some_and(|it| it.len() < 6 && it.chars().all(char::is_alphabetic));
        call.has(words)
            || call.texts().filter(is_cluster).any(|text| text.contains(|letter| letters.contains(letter)))
            || call.texts().any(|text| !text.starts_with('-') && any_matches(words, &text.to_lowercase()))
    };
    let fits = |printer: &Printer| {
        call.is(printer.programs) && printer.words.iter().all(|words| has(words)) && !call.has(printer.unless)
    };
    call.has("--show-token") || (PRINTERS.iter().any(fits) && !call.has("--help"))
}

#[test]
fn every_example_is_private_and_no_near_miss_is() {
    use interlock_types::{Settings, ToolCall, Workspace};

    let classifier = crate::Classifier::new(Workspace::new("/home/a/project", "/home/a"), &Settings::default());
    let is_private = |command: &str| classifier.classify(&ToolCall::bash("1", command)).private.is_some();
    let cases = PRINTERS.iter().flat_map(|printer| [(printer.example, true), (printer.near_miss, false)]);
    assert_eq!(cases.filter(|(command, expected)| is_private(command) != *expected).collect::<Vec<_>>(), []);
}
