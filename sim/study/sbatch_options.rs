//! Reads the user's arguments for `sbatch` as it will: a long option by any start of its name, and
//! short ones run together.

use crate::scenario::Diagnostic;

/// An option that would break the two jobs apart.
struct RefusedOption {
    name: &'static str,
    letter: Option<char>,
    help: &'static str,
}

const NO_JOB: &str = "leave it out: with it, sbatch submits nothing";
const REFUSED: [RefusedOption; 8] = [
    RefusedOption {
        name: "array",
        letter: Some('a'),
        help: "before the `--`, give `--shards N`, and `--at-once N` to limit how many run",
    },
    RefusedOption { name: "wait", letter: Some('W'), help: "give `--wait` before the `--`" },
    RefusedOption { name: "test-only", letter: None, help: "give `--dry-run` before the `--`" },
    RefusedOption {
        name: "wrap",
        letter: None,
        help: "leave it out: edgeplace writes the job script",
    },
    RefusedOption {
        name: "quiet",
        letter: Some('Q'),
        help: "it hides the job's number, which the report job needs; give `--quiet` before the `--`",
    },
    RefusedOption { name: "help", letter: Some('h'), help: NO_JOB },
    RefusedOption { name: "usage", letter: None, help: NO_JOB },
    RefusedOption { name: "version", letter: Some('V'), help: NO_JOB },
];

/// The options that take the next word, unless their value is attached.
const VALUED: &str = "account acctg-freq batch bb bbf begin chdir cluster-constraint clusters \
    comment constraint container container-id core-spec cores-per-socket cpu-freq cpus-per-gpu \
    cpus-per-task deadline delay-boot dependency distribution error exclude export export-file \
    extra extra-node-info gid gpu-bind gpu-freq gpus gpus-per-node gpus-per-socket gpus-per-task \
    gres gres-flags hint input job-name kill-on-invalid-dep licenses mail-type mail-user mcs-label \
    mem mem-bind mem-per-cpu mem-per-gpu mincpus network nodefile nodelist nodes ntasks \
    ntasks-per-core ntasks-per-gpu ntasks-per-node ntasks-per-socket open-mode output partition \
    power prefer priority profile qos reservation segment signal sockets-per-node switches \
    thread-spec threads-per-core time time-min tmp tres-bind tres-per-task uid wait-all-nodes wckey";
const VALUED_LETTERS: &str = "AbBcCdDeFGiJLmMnNopqStwx";
/// Those that never do. Any other is of a site's plugin or a later Slurm, and may.
const SWITCHES: &str = "contiguous exclusive get-user-env hold ignore-pbs nice no-kill no-requeue \
    overcommit oversubscribe parsable propagate reboot requeue spread-job use-min-nodes verbose";

/// What an option does with the word after it.
#[derive(Clone, Copy, PartialEq)]
enum NextWord {
    Taken,
    Left,
    Unknown,
}

/// Arguments that leave ours their meaning.
#[derive(Clone, Debug)]
pub struct SbatchOptions {
    pub words: Vec<String>,
    /// Whether they say where a job's output or errors go.
    pub name_a_log: bool,
}

impl SbatchOptions {
    pub fn new(words: &[String]) -> Result<Self, Diagnostic> {
        let mut options = Self { words: words.into(), name_a_log: false };
        let mut next = NextWord::Left;
        for word in words {
            let is_option = word.starts_with('-') && word != "-" && word != "--";
            next = match (next, word.strip_prefix("--")) {
                (NextWord::Taken, _) => Ok(NextWord::Left),
                (_, Some(long)) if is_option => options.long(long),
                _ if is_option => options.short(&word[1..]),
                (NextWord::Unknown, _) if !word.starts_with('-') => Ok(NextWord::Left),
                _ => Err("sbatch's options would end there; attach a value, as in `--nice=10`"),
            }
            .map_err(|help| {
                Diagnostic::new(format!("cannot pass `{word}` on to sbatch")).help(help)
            })?;
        }
        match (next, words.last()) {
            (NextWord::Taken, Some(last)) => {
                return Err(Diagnostic::new(format!("`{last}` for sbatch lacks its value"))
                    .help("give one after it, or leave it out"));
            }
            // Should it want a value, it gets a word that we can spare.
            (NextWord::Unknown, _) => options.words.push("--parsable".into()),
            _ => {}
        }
        Ok(options)
    }

    /// A start that fits several options is refused by `sbatch` itself.
    fn long(&mut self, option: &str) -> Result<NextWord, &'static str> {
        let name = option.split('=').next().unwrap_or_default();
        if let Some(refused) = REFUSED.iter().find(|refused| refused.name.starts_with(name)) {
            return Err(refused.help);
        }
        let among = |names: &str| names.split(' ').any(|known| known.starts_with(name));
        self.name_a_log |= among("output error");
        if option.contains('=') || among(SWITCHES) {
            return Ok(NextWord::Left);
        }
        Ok(if among(VALUED) { NextWord::Taken } else { NextWord::Unknown })
    }

    fn short(&mut self, letters: &str) -> Result<NextWord, &'static str> {
        // What follows `k` is its value, but it may have none.
        for (at, letter) in letters.char_indices().take_while(|&(_, letter)| letter != 'k') {
            if let Some(refused) = REFUSED.iter().find(|refused| refused.letter == Some(letter)) {
                return Err(refused.help);
            }
            if VALUED_LETTERS.contains(letter) {
                self.name_a_log |= matches!(letter, 'o' | 'e');
                return Ok(if at + 1 == letters.len() { NextWord::Taken } else { NextWord::Left });
            }
        }
        Ok(NextWord::Left)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(line: &str) -> Result<SbatchOptions, Diagnostic> {
        SbatchOptions::new(&Vec::from_iter(line.split(' ').map(String::from)))
    }

    #[test]
    fn a_refused_option_is_known_in_every_spelling() {
        let lines = "--array=1-3,--arr=1-3,--ar 1,-a1,-va 1,--wra=x,--test,--te,-Q,-vQ,--qui,-HW,\
            --wait,-h,--he,--usa,-V,--vers,--comment,--comm,-p,-vt,--time 5 -J,job.sh,--nice 10,\
            --exclusive user,--time=5 x,--,-,:,--site --,--site -Q";
        for line in lines.split(',') {
            assert!(read(line).is_err(), "{line}");
        }
    }

    #[test]
    fn values_and_other_options_pass_as_they_are() {
        let lines = "--comment -Q,-J -a,-JQ,-Aa,-pW,-koff,-k,--wait-all-nodes=1,--wait-all 1,\
            --time 5,--qos=a,--verbose,--exclusive,--nice=10,--hold,-vH,--use-min,--site image,\
            --comment=--array,-é";
        for line in lines.split(',') {
            assert_eq!(read(line).unwrap().words.join(" "), line);
        }
    }

    #[test]
    fn an_unknown_last_option_cannot_take_one_of_ours() {
        assert_eq!(read("--site").unwrap().words, ["--site", "--parsable"]);
    }

    #[test]
    fn a_log_of_the_user_is_noticed() {
        let lines = ["--out=a", "-o a", "-vea", "--error a", "--comment -o", "--open-mode=a"];
        let noticed = lines.map(|line| read(line).unwrap().name_a_log);
        assert_eq!(noticed, [true, true, true, true, false, false]);
    }
}
