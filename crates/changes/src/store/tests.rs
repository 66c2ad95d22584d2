use std::{fs, path::Path};

use super::*;

fn noise(seed: &str, size: usize) -> Vec<u8> {
    let mut bytes = vec![0; size];
    blake3::Hasher::new().update(seed.as_bytes()).finalize_xof().fill(&mut bytes);
    bytes
}

fn put(store: &Store, contents: &[&[u8]]) -> (Vec<Packed>, u64) {
    let mut writer = store.writer();
    let mut one = |bytes: &&[u8]| writer.write(bytes).and_then(|()| writer.end()).unwrap();
    let packed = contents.iter().map(&mut one).collect();
    writer.flush().and_then(|()| writer.sync()).unwrap();
    writer.publish();
    (packed, writer.stored_bytes)
}

fn read(packed: &Packed) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; *packed.ends.last().unwrap() as usize];
    // An odd size, so that reads begin and end inside chunks.
    (0..).step_by(70_001).zip(bytes.chunks_mut(70_001)).try_for_each(|(at, part)| packed.read_exact_at(at, part))?;
    Ok(bytes)
}

fn is_on_disk(folder: &Path, bytes: &[u8]) -> bool {
    let has_it = |file: fs::DirEntry| memchr::memmem::find(&fs::read(file.path()).unwrap(), &bytes[100..164]).is_some();
    fs::read_dir(folder).unwrap().map(Result::unwrap).any(has_it)
}

#[test]
fn an_insertion_into_a_large_content_stores_only_the_chunks_around_it() {
    let folder = tempfile::tempdir().unwrap();
    let (store, old) = (Store::at(folder.path()), noise("old", 6 << 20));
    let new = [&old[..1 << 20], b"inserted", &old[1 << 20..]].concat();
    let ((first, all), (second, added)) = (put(&store, &[&old]), put(&store, &[&new]));
    assert!(all > 6 << 20 && (1..512 << 10).contains(&added), "{all}, {added}");
    assert!(read(&first[0]).unwrap() == old && read(&second[0]).unwrap() == new);
}

#[test]
fn a_damaged_chunk_is_not_shared() {
    let folder = tempfile::tempdir().unwrap();
    let (store, bytes) = (Store::at(folder.path()), noise("a", 5000));
    let path = store.pack_path(put(&store, &[&bytes]).0[0].chunks[0].pack);
    let mut pack = fs::read(&path).unwrap();
    pack[500] ^= 1;
    fs::write(path, pack).unwrap();
    assert_eq!(read(&put(&store, &[&bytes]).0[0]).unwrap(), bytes);
}

#[test]
fn the_index_finds_every_chunk_as_it_grows() {
    let folder = tempfile::tempdir().unwrap();
    let (store, contents) = (Store::at(folder.path()), Vec::from_iter((0..600).map(|n| noise(&n.to_string(), 9))));
    let contents: Vec<_> = contents.iter().map(Vec::as_slice).collect();
    contents.chunks(7).for_each(|some| assert!(put(&store, some).1 > 0));
    assert_eq!(put(&store, &contents).1, 0);
}

#[test]
fn a_sweep_removes_all_that_is_not_kept_whether_it_rewrites_a_pack_or_erases_in_it() {
    for gone_bytes in [1000, 200_000] {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::at(folder.path());
        let [before, gone, after, apart] =
            [("a", 50_000), ("b", gone_bytes), ("c", 50_000), ("d", 1000)].map(|(seed, size)| noise(seed, size));
        let packed = put(&store, &[&before, &gone, &after]).0;
        put(&store, &[&apart]);
        assert!(is_on_disk(folder.path(), &gone) && is_on_disk(folder.path(), &apart));

        let mut sweep = store.sweep(false).unwrap().unwrap();
        assert!(sweep.keep(packed[0].chunks().iter().chain(packed[2].chunks())) > 100_000);
        assert_eq!(sweep.keep(packed[0].chunks()), 0);
        sweep.finish().unwrap();
        assert!(!is_on_disk(folder.path(), &gone) && !is_on_disk(folder.path(), &apart));
        assert!(read(&packed[0]).unwrap() == before && read(&packed[2]).unwrap() == after);
        assert!(read(&packed[1]).is_err());
        assert_eq!(put(&store, &[&after]).1, 0);
        assert_eq!(read(&put(&store, &[&gone]).0[0]).unwrap(), gone);
    }
}

#[test]
fn no_sweep_starts_while_a_writer_holds_chunks_and_a_dropped_writer_leaves_none() {
    let folder = tempfile::tempdir().unwrap();
    let (store, bytes) = (Store::at(folder.path()), noise("a", 5000));
    let mut writer = store.writer();
    writer.write(&bytes).and_then(|()| writer.end()).and_then(|_| writer.flush()).unwrap();
    assert!(store.sweep(false).unwrap().is_none() && is_on_disk(folder.path(), &bytes));
    drop(writer);
    assert!(store.sweep(false).unwrap().is_some() && !is_on_disk(folder.path(), &bytes));
}
