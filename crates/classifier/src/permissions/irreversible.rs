//! What asks by default when models are off, in the words of standing rules.

use interlock_types::{Action, Permission};

/// It can't be taken back, and is not the project's to restore.
const COMMANDS: &str = "git push --force*, git push --force-with-lease *, git push --delete *, git push --mirror *, git push --prune *, \
    npm publish *, npm unpublish *, npm deprecate *, pnpm publish *, yarn publish *, yarn npm publish *, bun publish *, lerna publish *, \
    changeset publish *, semantic-release *, deno publish *, jsr publish *, vsce publish *, cargo publish *, cargo yank *, twine upload *, \
    uv publish *, poetry publish *, pdm publish *, hatch publish *, flit publish *, gem push *, gem yank *, mvn deploy, gradle publish*, \
    dotnet nuget push *, nuget push *, mix hex.publish *, dart pub publish *, goreleaser release *, docker push *, podman push *, \
    docker buildx build --push *, docker volume rm *, docker volume prune *, docker system prune *, docker compose down -v *, helm push *, \
    gh pr merge *, gh release create *, gh * delete *, gh repo archive *, gh repo edit --visibility *, gh api -X DELETE *, glab mr merge *, \
    glab * delete *, curl -X DELETE *, terraform apply *, terraform destroy *, terraform state rm *, tofu apply *, tofu destroy *, \
    terragrunt * apply *, terragrunt * destroy *, pulumi up *, pulumi destroy *, cdk deploy *, cdk destroy *, serverless deploy *, \
    serverless remove *, kubectl delete *, kubectl drain *, helm uninstall *, helm delete *, aws s3 rm *, aws s3 rb *, aws s3 sync --delete *, \
    aws * delete-*, aws * terminate-*, gcloud * delete *, gcloud storage rm *, gsutil rm *, az * delete *, doctl * delete *, fly * destroy *, \
    flyctl * destroy *, fly deploy *, heroku *:destroy *, heroku pg:reset *, vercel --prod *, vercel remove *, netlify deploy --prod *, \
    wrangler deploy *, wrangler delete *, firebase deploy *, rclone delete *, rclone purge *, rclone sync *, rsync --delete * *:*, \
    dropdb *, mysqladmin * drop *, rails db:drop *, rails db:reset *, prisma migrate reset *, supabase db reset *, redis-cli * FLUSHALL *, \
    redis-cli * FLUSHDB *, psql *DROP *, psql *TRUNCATE *, mysql *DROP *, mysql *TRUNCATE *, psql *DELETE FROM*, mysql *DELETE FROM*, \
    mongosh *drop*, manage.py flush *, ssh * rm *, git reflog expire *, git gc --prune=*, git prune *, crontab -r *";
/// It runs what nobody has read, or has code run later, unasked.
const PLANTING: &str = "curl * | sh, wget * | sh, curl * | python* -, \
    crontab -, crontab *.*, crontab */*, systemctl enable *, launchctl load *, launchctl bootstrap *";
const GIT_SETTINGS: &str = "core.hooksPath core.hookspath core.fsmonitor core.sshCommand core.editor core.pager alias.* filter.* \
    credential.helper include.path init.templateDir";
const PLANTED_FILES: &str = "**/.git/hooks **/.git/config **/.git/config.worktree **/.git/info/attributes **/.git/commondir .husky .githooks \
    .pre-commit-config.y*ml lefthook*.y*ml .envrc **/.vscode/tasks.json **/.vscode/settings.json .mcp.json ~/.bashrc ~/.bash_profile ~/.bash_login \
    ~/.bash_aliases ~/.profile ~/.zshrc ~/.zshenv ~/.zprofile ~/.zlogin ~/.config/fish ~/.gitconfig ~/.config/git ~/.ssh ~/.config/autostart \
    ~/.config/systemd ~/.config/environment.d ~/Library/LaunchAgents ~/.local/bin ~/bin ~/.vimrc ~/.config/nvim //etc //usr/local/bin";

pub(super) fn rules() -> Vec<Permission> {
    let commands = COMMANDS.split(", ").chain(PLANTING.split(", ")).map(|command| format!("bash({command})"));
    let settings = GIT_SETTINGS.split(' ').map(|key| format!("bash(git config * {key} *)"));
    let files = PLANTED_FILES.split(' ').map(|glob| format!("edit({glob})"));
    commands.chain(settings).chain(files).filter_map(|text| Permission::parse(Action::Ask, &text).ok()).collect()
}

#[test]
fn each_entry_is_a_rule() {
    let count = [COMMANDS, PLANTING].map(|list| list.split(", ").count()).iter().sum::<usize>()
        + [GIT_SETTINGS, PLANTED_FILES].map(|list| list.split(' ').count()).iter().sum::<usize>();
    assert_eq!(rules().len(), count);
}
