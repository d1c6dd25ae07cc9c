//! A global sort agrees with the standard library's, ties and all, however it is partitioned.

use crate::scratch::{Scratch, csv, session};

#[test]
fn sorts_are_total_and_stable() {
    let mut random = fastrand::Rng::with_seed(1);
    let scratch = Scratch::new();
    for round in 0..30 {
        let variety = [1, 3, 100, 1 << 40][round % 4];
        let prefix = "long shared prefix ".repeat(round % 3);
        let mut key = || (random.u8(..8) > 0).then(|| random.i64(-variety..variety));
        let mut rows: Vec<(usize, Option<String>, Option<i64>)> = (0..3_000)
            .map(|id| (id, key().map(|key| format!("{prefix}é{key}")), key()))
            .collect();
        let text = |rows: &[(usize, Option<String>, Option<i64>)]| {
            let line = |(id, s, n): &(usize, Option<String>, Option<i64>)| {
                format!(
                    "{id},{},{}\n",
                    s.as_deref().unwrap_or(""),
                    n.map_or(String::new(), |n| n.to_string())
                )
            };
            "id,s,n\n".to_owned() + &rows.iter().map(line).collect::<String>()
        };
        scratch.write("t.csv", text(&rows));
        rows.sort_by_key(|(_, s, n)| (s.is_none(), s.clone(), std::cmp::Reverse(*n)));
        let partition = random.usize(2_000..100_000);
        let split = random.usize(2_000..50_000);
        let memory = ["0", "auto"][round % 2];
        let mut session = session(&format!(
            "SET threads = 3; SET partition_size = {partition}; SET split_size = {split}; SET shuffle_memory = {memory}"
        ));
        let sql = format!(
            "FROM '{}' ORDER BY s, n DESC",
            scratch.path("t.csv").display()
        );
        assert_eq!(csv(&mut session, &sql), Ok(text(&rows)), "round {round}");
        assert_eq!(
            csv(&mut session, &format!("{sql} LIMIT 70 OFFSET 5")),
            Ok(text(&rows[5..75])),
            "round {round}"
        );
    }
}
