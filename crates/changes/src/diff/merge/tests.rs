use std::ffi::OsStr;

use fastrand::Rng;

use super::merge;

fn merged(base: &str, current: &str, wanted: &str) -> Option<String> {
    let bytes = merge(base.as_bytes(), current.as_bytes(), wanted.as_bytes(), OsStr::new("a.txt")).ok()?;
    Some(String::from_utf8(bytes).unwrap())
}

/// One line for each word, in both orders of the two sides. A dot is an empty line, and `_` a space.
fn assert_merges(base: &str, one: &str, other: &str, expected: Option<&str>) {
    let text = |words: &str| -> String {
        words.split(' ').map(|word| word.replace('.', "").replace('_', " ") + "\n").collect()
    };
    for (current, wanted) in [(one, other), (other, one)] {
        assert_eq!(merged(&text(base), &text(current), &text(wanted)), expected.map(text), "{current} | {wanted}");
    }
}

#[test]
fn a_removal_that_could_slide_onto_the_other_sides_line_is_a_conflict() {
    assert_merges("a on b on c on d on", "a off b on d on", "a on b on c off d on", None);
    assert_merges("a } b } c }", "a } c }", "a ] b } c }", None);
}

#[test]
fn fields_that_may_have_changed_their_owner_are_a_conflict() {
    // Two records change places, which a diff takes for two new names.
    assert_merges("a x y z b x y z", "b x y z a x y z", "a x Y z b x y z", None);
    // The first record changes, and a new one looks as it did.
    assert_merges("a x y b x y", "a X y n x y b x y", "a x Y b x y", None);
    // A record goes, and the next takes its value.
    assert_merges("c 80 d 81", "d 80", "c 82 d 81", None);
    assert_merges("a _x _y b _x _y", "n _x _y b _x _y", "a _x _Y b _x _y", None);
    assert_merges("a _1 b _2 c _3", "a _1 c _3", "a _1 b _2 _more c _3", None);
}

#[test]
fn what_is_sure_is_merged_even_on_neighbouring_lines() {
    assert_merges("a b c", "A b c", "a B c", Some("A B c"));
    assert_merges("a b c", "a c", "a b n c", Some("a n c"));
    assert_merges("a . b . c", "A . b . c", "a . c", Some("A . c"));
    assert_merges("a v=1 b v=1 c v=1", "a v=0 b v=1 c v=1", "a v=1 b v=0 c v=1", Some("a v=0 b v=0 c v=1"));
    assert_merges("a p=1 v=1 b p=2 v=1", "a p=3 v=1 b p=2 v=1", "a p=1 v=0 b p=2 v=1", Some("a p=3 v=0 b p=2 v=1"));
    assert_merges("a on b on c on d on", "a on c on d on", "a on b on c on d off", Some("a on c on d off"));
    assert_merges("x x x x x", "top x x x x x", "x x x y x", Some("top x x x y x"));
}

const FIELDS: [&str; 5] = ["enabled", "port", "mode", "owner", "note"];

/// A record knows who it is, whatever its lines say.
#[derive(Clone, PartialEq)]
struct Record {
    id: u32,
    values: [Option<u8>; FIELDS.len()],
}

/// YAML, INI, JSON with the name last, and XML.
fn print(records: &[Record], style: usize) -> String {
    let record = |Record { id, values }: &Record| {
        let fields = |line: fn(&str, u8) -> String| -> String {
            FIELDS.iter().zip(values).filter_map(|(key, value)| Some(line(key, (*value)?))).collect()
        };
        match style {
            0 => format!("- name: r{id}\n{}", fields(|key, value| format!("  {key}: {value}\n"))),
            1 => format!("[r{id}]\n{}\n", fields(|key, value| format!("{key} = {value}\n"))),
            2 => format!("{{\n{}  \"title\": {id}\n}}\n", fields(|key, value| format!("  \"{key}\": {value},\n"))),
            _ => format!("<r{id}>\n{}</>\n", fields(|key, value| format!("  <{key}>{value}</{key}>\n"))),
        }
    };
    records.iter().map(record).collect()
}

fn record(random: &mut Rng, id: u32, fields: usize) -> Record {
    Record { id, values: std::array::from_fn(|field| (field < fields).then(|| random.u8(..4) / 3)) }
}

/// One to three changes. No side both adds and removes records, since a new one in an old one's place is the very text
/// that a new name gives, and so has no known owner.
fn changed(random: &mut Rng, base: &[Record], fields: usize, first_id: u32) -> Vec<Record> {
    let (mut records, adds) = (base.to_vec(), random.bool());
    for id in first_id..first_id + random.u32(1..=3) {
        let at = random.usize(..records.len());
        match random.u8(..10) {
            0..3 if adds => records.insert(random.usize(..=records.len()), record(random, id, fields)),
            0..3 => drop(records.remove(at)),
            3 => {
                let moved = records.remove(at);
                records.insert(random.usize(..=records.len()), moved);
            }
            4 => records[at].values[fields] = Some(random.u8(..2)),
            _ => {
                let value = &mut records[at].values[random.usize(..fields)];
                *value = value.map(|old| (old + random.u8(1..3)) % 3);
            }
        }
    }
    records
}

/// What each record must hold afterwards, in any order. `None` if the sides really conflict.
fn expected(base: &[Record], sides: [&[Record]; 2]) -> Option<Vec<Record>> {
    let find = |records: &[Record], id| records.iter().find(|record| record.id == id).cloned();
    let mut all: Vec<_> = sides.concat().into_iter().filter(|record| find(base, record.id).is_none()).collect();
    for old in base {
        match sides.map(|side| find(side, old.id)) {
            [Some(mut one), Some(other)] => {
                for ((value, other), old) in one.values.iter_mut().zip(other.values).zip(old.values) {
                    if *value == old {
                        *value = other;
                    } else if other != old && other != *value {
                        return None;
                    }
                }
                all.push(one);
            }
            [Some(kept), None] | [None, Some(kept)] if kept != *old => return None,
            _ => {}
        }
    }
    Some(all)
}

fn is_right(text: &str, expected: Option<&[Record]>, style: usize) -> bool {
    let Some(records) = expected else { return false };
    let mut printed: Vec<_> = records.iter().map(|record| print(std::slice::from_ref(record), style)).collect();
    printed.sort_by_key(|record| text.find(record));
    printed.concat() == text
}

/// Gives how many merges were wrong, how many were conflicts, and how many of those had to be.
fn random_merges(merge: impl Fn([&str; 3]) -> Option<String>) -> (Vec<String>, usize, usize) {
    let seed = std::env::var("BATAS_MERGE_SEED").map_or(1, |seed| seed.parse().unwrap());
    let (mut random, mut wrong, mut conflicts, mut real) = (Rng::with_seed(seed), Vec::new(), 0, 0);
    for _ in 0..10_000 {
        let (style, fields) = (random.usize(..4), random.usize(1..FIELDS.len()));
        let base: Vec<_> = (0..random.u32(5..25)).map(|id| record(&mut random, id, fields)).collect();
        let [one, other] = [100, 200].map(|first_id| changed(&mut random, &base, fields, first_id));
        let expected = expected(&base, [&one, &other]);
        let texts = [&base, &one, &other].map(|records| print(records, style));
        match merge(texts.each_ref().map(String::as_str)) {
            None => (conflicts, real) = (conflicts + 1, real + usize::from(expected.is_none())),
            Some(text) if is_right(&text, expected.as_deref(), style) => {}
            Some(text) => wrong.push(format!("{}=====\n{text}", texts.join("=====\n"))),
        }
    }
    (wrong, conflicts, real)
}

#[test]
fn no_edit_lands_on_another_record_in_ten_thousand_random_merges() {
    let (wrong, conflicts, real) = random_merges(|[base, current, wanted]| merged(base, current, wanted));
    println!("{conflicts} conflicts, of which {real} had to be");
    assert!(wrong.is_empty(), "{} wrong, such as\n{}", wrong.len(), wrong.iter().min_by_key(|one| one.len()).unwrap());
    assert!(conflicts < 3_500, "{conflicts} conflicts");
}

#[test]
#[ignore = "a comparison, which needs Git and starts it 10,000 times"]
fn the_same_merges_by_git() {
    let folder = tempfile::tempdir().unwrap();
    let (wrong, conflicts, real) = random_merges(|texts| {
        for (name, text) in ["base", "current", "wanted"].iter().zip(texts) {
            std::fs::write(folder.path().join(name), text).unwrap();
        }
        let mut git = std::process::Command::new("git");
        let output = git.args(["merge-file", "-p", "current", "base", "wanted"]).current_dir(&folder).output().unwrap();
        output.status.success().then(|| String::from_utf8(output.stdout).unwrap())
    });
    println!("{} wrong; {conflicts} conflicts, of which {real} had to be", wrong.len());
    assert!(conflicts > 0 && conflicts < 10_000, "Git did not merge");
}
