//! Judges a command's redirects.

use super::expand::Arg;
use super::syntax::Redirect;
use super::walk::Flow;
use super::world::{Data, World};
use super::{Analysis, floors};

pub(super) struct Redirected {
    pub(super) input: Flow,
    /// Whether output goes to one of bash's network paths.
    to_network: bool,
}

impl Analysis<'_> {
    pub(super) fn redirect(&mut self, redirects: &[Redirect], world: &World, input: &Flow) -> Redirected {
        let mut redirected = Redirected { input: input.clone(), to_network: false };
        for Redirect { descriptor, operator, target } in redirects {
            if operator.starts_with("<<") {
                self.doubt("it has a heredoc or herestring");
                redirected.input = Flow { data: self.expand_whole(target, world).data(), is_pipe: false };
                continue;
            }
            if descriptor.is_some_and(
                |descriptor| if *operator == "<" { descriptor != 0 } else { !(1..=2).contains(&descriptor) },
            ) {
                self.doubt("it redirects an unusual descriptor");
            }
            for file in self.expand_all(std::slice::from_ref(target), world) {
                let is_descriptor =
                    operator.ends_with('&') && file.text.chars().all(|c| c.is_ascii_digit() || c == '-');
                match (*operator, file.text.as_str()) {
                    (">&", "1" | "2") => {}
                    _ if is_descriptor || *operator == "<&" => self.doubt("it redirects an unusual descriptor"),
                    ("<", _) => {
                        self.read_file(&file, world);
                        redirected.input =
                            Flow { data: Data { text: None, secret: self.secret_in(&file, world) }, is_pipe: false };
                    }
                    (_, "/dev/null") => {}
                    _ => redirected.to_network |= self.write_to(&file, world),
                }
            }
        }
        redirected
    }

    /// Tells whether the file is a network connection.
    fn write_to(&mut self, file: &Arg, world: &World) -> bool {
        let target = self.guess(&file.text, world);
        self.doubt(format!("it writes to {}", self.place.show(&target.real)));
        self.place.change(&target, &mut self.touch);
        self.note_if_ignore_file(&target);
        self.note_unset(file);
        if floors::is_block_device(&target) {
            self.floor(world, format!("it writes to the block device {}", file.text));
        }
        let address = file.text.strip_prefix("/dev/tcp/").or(file.text.strip_prefix("/dev/udp/"));
        address.is_some_and(|address| !super::network::is_loopback(address))
    }

    pub(super) fn check_destination(&mut self, redirected: &Redirected, output: &Data, world: &World) {
        if let Some(secret) = output.secret.as_ref().filter(|_| redirected.to_network) {
            self.sends(secret, world);
        }
    }
}
