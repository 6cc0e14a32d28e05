//! How programs read the files that they name, and which plainly do nothing else to them.

use crate::shell::flow::Call;
use crate::wildcard::any_matches;

const READERS: &str = "less more bat tac strings base64 cat head tail grep egrep fgrep rg ls eza lsd stat wc diff cmp jq nl cut od \
    hexdump file realpath readlink md5 md5sum shasum sha*sum get-content get-childitem get-item gc gci dir select-string";
/// Their operands are files, even those that don't exist yet.
pub(in crate::shell) const VIEWERS: &str = "source . less more bat tac strings xxd base64 code open";
/// These print the files that they are given, in some form.
pub(in crate::shell) const PRINTERS: &str = "cat tac head tail nl grep egrep rg sed awk jq yq cut sort uniq rev strings xxd od \
    hexdump base32 base64 tar zip gzip bzip2 xz zstd dd git";
/// These print what is in the files that `find` hands them.
pub(in crate::shell) const FOUND_FILE_PRINTERS: &str =
    "cat head tail grep egrep rg sed awk jq nl less more strings xxd od base64 cut sort sh bash";
/// These read all that is in a folder that they are given.
pub(in crate::shell) const TREE_READERS: &str = "cp mv rsync scp tar zip 7z diff ag ack";
/// These never show what is in a file.
pub(in crate::shell) const NAME_USERS: &str = "echo printf test [ [[ which type ls stat du find basename dirname realpath readlink \
    tee touch truncate mkdir rmdir chmod chown chgrp";
/// All that inline code may call, with the keywords that a bracket may follow.
const READING_CALLS: &str = "if elif for while in and or not return catch function typeof with import print pprint open read \
    readline readlines read_text read_bytes load loads dump dumps Path home expanduser expandvars getenv join joinpath exists \
    isfile isdir is_file is_dir listdir iterdir glob rglob walk get keys values items len list dict set str repr type sorted \
    enumerate isinstance any all strip rstrip split splitlines startswith endswith lower format decode require readFile \
    readFileSync readdirSync existsSync statSync homedir resolve parse stringify log error table entries map filter find \
    forEach includes slice sort trim toString startsWith endsWith isArray";
/// Code can hand one of these to another function, or give it a harmless name.
const CHANGING_NAMES: &str = "*write* *Write* remove* unlink* rm rmSync rmdir* rmtree rename* replace truncate* chmod* copy* \
    append* symlink* link* move touch system popen exec* spawn* eval subprocess child_process shutil getattr __*__";

pub(in crate::shell) fn only_reads(call: Call<'_>) -> bool {
    match call.name {
        "xxd" => call.operands().len() < 2,
        "sort" | "tree" => !call.has_short("oR") && !call.has("--o* --compress*"),
        "yq" => !call.has_short("is") && !call.has("--in* --split*"),
        "find" => {
            let mut actions = call.with_previous().filter(|(_, previous)| any_matches("-exec* -ok*", previous));
            !call.has("-delete -fprint* -fls") && actions.all(|(program, _)| any_matches(READERS, program.text()))
        }
        "awk" | "gawk" => {
            let is_plain = |text: &str| !text.contains(['>', '|', '@']) && !text.contains("system");
            call.args.iter().all(|arg| arg.is_known())
                && call.texts().all(|text| is_plain(text) && (!text.starts_with('-') || any_matches("-F* -v", text)))
        }
        _ if call.is("python*") && call.texts().take(2).eq(["-m", "json.tool"]) => call.operands().len() < 3,
        _ if call.is("python* node nodejs bun") => inline_code(call).is_some_and(code_only_reads),
        _ => call.is(READERS),
    }
}

fn inline_code(call: Call<'_>) -> Option<&str> {
    match call.args {
        [flag, code, rest @ ..] if any_matches("-c -e -p --eval --print", flag.text()) => {
            code.value.known().filter(|_| rest.iter().all(|arg| !arg.text().starts_with('-')))
        }
        [first, ..] if first.text() != "-" => None,
        _ => call.input.data.value.as_deref()?.known(),
    }
}

fn code_only_reads(code: &str) -> bool {
    let code = code.replace("stdout.write(", "print(");
    let is_outside_name = |c: char| !c.is_alphanumeric() && c != '_';
    let is_reading_call = |(at, _): (usize, &str)| {
        let (before, after) = code.split_at(at);
        let before = before.trim_end_matches([' ', '\t']);
        match before.rsplit(is_outside_name).next().unwrap_or_default() {
            "" => !before.ends_with([')', ']', '.']),
            "open" => opens_to_read(after, before.ends_with(".open")),
            name => any_matches(READING_CALLS, name),
        }
    };
    code.match_indices('(').all(is_reading_call)
        && code.matches("open").count()
            == code.matches("open(").count() + code.matches("openai").count() + code.matches("openrouter").count()
        && !code.split(is_outside_name).any(|name| any_matches(CHANGING_NAMES, name))
}

/// Whether the bracketed arguments of an `open` give no mode but reading. A method takes its mode first.
fn opens_to_read(bracketed: &str, is_method: bool) -> bool {
    let mut depth = 0;
    let within = bracketed.chars().map_while(|c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        (depth > 0).then_some((c, depth))
    });
    let arguments: String =
        within.skip(1).filter(|(c, depth)| *depth == 1 && !" '\"".contains(*c)).map(|(c, _)| c).collect();
    let is_reading =
        |argument: &str| argument.is_empty() || any_matches("r rb rt mode=r mode=rb encoding=* errors=*", argument);
    !arguments.starts_with('*') && arguments.split(',').skip(usize::from(!is_method)).all(is_reading)
}
