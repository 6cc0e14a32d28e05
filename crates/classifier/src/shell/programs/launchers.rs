//! Looks through the tools that run another program in the project's environment, such as `uv run`.

use super::git;
use crate::shell::flow::{Call, assigned_name};
use crate::wildcard::any_matches;

pub(in crate::shell) const MAX_LAUNCHERS: usize = 8;
/// Each tool, and the words that the program comes after. With none, it comes first.
const LAUNCHERS: &[(&str, &str)] = &[
    ("python* py", "-m"),
    ("uv poetry pdm pipenv rye hatch pixi conda", "run"),
    ("npm pnpm yarn bundle", "exec dlx"),
    ("bun", "x"),
    ("mise dotenv dotenvx direnv op doppler infisical aws-vault chamber", "--"),
    ("railway", "run"),
    ("corepack cross-env xvfb-run shx", ""),
];
/// A project that runs one of these has it among its dependencies, if perhaps in another of its folders.
pub(in crate::shell) const USUAL_TOOLS: &str = "tsc tsgo tsx ts-node vue-tsc svelte-check eslint prettier biome @biomejs/biome oxlint stylelint knip jest \
    vitest mocha ava c8 nyc playwright cypress vite next nuxt astro webpack rollup esbuild tsup turbo nx lerna prisma tailwindcss";

/// These run the script that is named next.
pub(crate) const INTERPRETERS: &str = "sh bash zsh dash ksh source . python* node tsx ts-node ruby perl php";
/// These hand a quoted argument to a shell, here or elsewhere.
const TEXT_RUNNERS: &str = "ssh tmux screen script nix-shell docker docker-compose podman kubectl";

/// The program that a tool runs.
pub(in crate::shell) fn launched(call: Call<'_>) -> Option<Call<'_>> {
    // These run a dependency's program by its name alone.
    if call.is("pnpm yarn bun") && call.texts().next().is_some_and(|first| any_matches(USUAL_TOOLS, first)) {
        return from(call, 0);
    }
    let (_, marker) = LAUNCHERS.iter().find(|(names, _)| call.is(names))?;
    // After a script's name, `-m` is the script's.
    let mut own = call.texts().take(6).take_while(|text| *marker != "-m" || text.starts_with('-'));
    let start = if marker.is_empty() { 0 } else { own.position(|text| any_matches(marker, text))? + 1 };
    let is_setting = |text: &str| text.starts_with('-') || assigned_name(text).is_some();
    from(call, start + call.texts().skip(start).take_while(|text| is_setting(text)).count())
}

/// The program that a tool runs, the one that this runs in turn, and so on.
pub(in crate::shell) fn chain(call: Call<'_>) -> impl Iterator<Item = Call<'_>> {
    std::iter::successors(launched(call), |inner| launched(*inner)).take(MAX_LAUNCHERS)
}

/// The program behind `rtk test` and the like, which only shorten its output.
pub(in crate::shell) fn behind_filter<'c>(wrapper: Call<'_>, inner: Call<'c>) -> Option<Call<'c>> {
    (wrapper.name == "rtk" && inner.is("test err proxy summary")).then(|| from(inner, 0))?
}

fn from(call: Call<'_>, start: usize) -> Option<Call<'_>> {
    let (program, args) = call.args.get(start..)?.split_first()?;
    Some(Call::new(program, args, call.world, call.input))
}

/// The shell texts that a program is given to run.
pub(in crate::shell) fn texts(call: Call<'_>) -> Vec<String> {
    let operands = || call.texts().filter(|text| !text.starts_with('-'));
    match call.name {
        "run-s" | "run-p" | "npm-run-all" => operands().map(|name| format!("npm run {name}")).collect(),
        "sh" | "bash" => call.texts().skip_while(|text| *text != "-c").skip(1).take(1).map(str::to_owned).collect(),
        "concurrently" => operands().map(|text| text.replacen("npm:", "npm run ", 1)).collect(),
        _ => Vec::new(),
    }
}

/// A make recipe, without the marks that are for make alone.
pub(in crate::shell) fn as_shell(recipe: &str) -> String {
    let lines: Vec<_> = recipe.lines().map(|line| line.trim_start().trim_start_matches(['@', '-', '+'])).collect();
    lines.join("\n").replace("$(MAKE)", "make").replace("${MAKE}", "make")
}

/// The script that an interpreter runs, or the tool that is fetched and run.
pub(in crate::shell) fn script_or_tool(call: Call<'_>) -> Option<Call<'_>> {
    let operand_from = |start: usize| Some(start + call.texts().skip(start).position(|text| !text.starts_with('-'))?);
    let first = operand_from(0)?;
    let own = Call { args: call.args.get(..first)?, ..call };
    let at = match call.texts().nth(first)? {
        "dlx" if call.is("pnpm yarn") => operand_from(first + 1)?,
        "run" if call.is("pipx") => operand_from(first + 1)?,
        // With these, the operand is code or is only checked.
        _ if call.is("uvx") || (call.is(INTERPRETERS) && !own.has("-c -n --check")) => first,
        _ => return None,
    };
    let (program, args) = call.args.get(at..)?.split_first().filter(|(program, _)| program.is_known())?;
    Some(Call::new(program, args, call.world, call.input))
}

/// The shell texts that a program may run, here or on another machine.
pub(in crate::shell) fn passed_texts(call: Call<'_>) -> Vec<String> {
    match call.name {
        "git" => git::shell_text(call).into_iter().collect(),
        _ if call.is(TEXT_RUNNERS) => call.texts().filter(|text| text.contains(' ')).map(str::to_owned).collect(),
        _ => Vec::new(),
    }
}
