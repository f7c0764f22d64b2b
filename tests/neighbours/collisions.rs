//! Changes that merge cleanly and break later, each with its harmless twin.

use super::apart;
use crate::support::{Session, TestRepo, assert_lacks, row};

const CART: &str = "def order_total(items):\n    return sum(items)\n";
const REPORT: &str = "import cart\nprint(cart.order_total([1]))\n";

/// Runs a test with two agents in one checkout, and again in two.
fn together_and_apart(files: &[(&str, &str)], test: impl Fn(&TestRepo, &Session, &Session)) {
    for place in ["together", "apart"] {
        let _row = row(place);
        let repo = TestRepo::with_files(files);
        let [ada, bo] = if place == "apart" {
            apart(&repo)
        } else {
            ["ada", "bo"].map(|name| repo.agent(name))
        };
        test(&repo, &ada, &bo);
    }
}

#[test]
fn a_number_in_use_is_told_but_a_date_or_a_companion_is_not() {
    together_and_apart(&[("db/0007_start.sql", "--\n")], |_, ada, bo| {
        for name in [
            "db/0008_users.up.sql",
            "db/20261229_a.sql",
            "steps/0003_users/up.sql",
        ] {
            ada.write(name, "-- ada\n").silent();
        }

        for name in [
            "db/0009_carts.sql",
            "db/0008_users.down.sql",
            "db/20261229_b.sql",
            "docs/0008_orders.md",
        ] {
            bo.write(name, "-- bo\n").silent();
        }
        ada.end("other");
        bo.write("db/0008_orders.sql", "-- bo\n").notified(&[
            "a1",
            "number 8",
            "db/0008_users.up.sql",
            "free one is 10",
        ]);
        bo.write("steps/0003_orders/up.sql", "-- bo\n")
            .notified(&["a1", "number 3"]);
    });
}

#[test]
fn a_number_that_a_generator_takes_is_told_after_the_sweep() {
    together_and_apart(
        &[
            ("db/0007_start.sql", "--\n"),
            ("generate", "echo > db/0008_$1.sql\n"),
        ],
        |repo, ada, bo| {
            ada.output_of("sh generate users && git add db && git commit -qm users");
            repo.wait_for_sweeps();

            let told = bo.sh("sh generate orders").context;
            repo.wait_for_sweeps();

            crate::support::assert_contains(&(told + &bo.poll().context), &["number 8"]);
        },
    );
}

#[test]
fn the_very_same_fix_is_told_but_the_same_import_is_not() {
    let repo = TestRepo::with_files(&[("cart.py", &format!("import os\n\n\n{CART}"))]);
    let [ada, bo] = apart(&repo);
    ada.edit("cart.py", "import os\n", "import os\nimport sys\n")
        .silent();
    ada.edit("cart.py", "sum(items)", "round(sum(items))")
        .silent();

    bo.edit("cart.py", "import os\n", "import os\nimport sys\n")
        .silent();
    bo.edit("cart.py", "sys\n\n", "sys\nprint(1)\n\n");
    assert_lacks(
        &bo.edit("cart.py", "print(1)\n", "").context,
        &["same change"],
    );
    bo.edit("cart.py", "sum(items)", "round(sum(items))")
        .notified(&["a1 has made the same change to cart.py"]);
}

#[test]
fn an_issue_that_another_has_is_told_once() {
    let repo = TestRepo::new();
    let [ada, bo] = apart(&repo);
    ada.prompt("Fix issue #412, the wrong total").silent();
    ada.prompt("yes").silent();

    bo.prompt("Look at #97").silent();
    bo.prompt("Please take #412 next").notified(&["a1", "#412"]);
    bo.prompt("Go on with #412").silent();
}

#[test]
fn starting_to_use_a_name_that_another_removes_is_told() {
    together_and_apart(&[("cart.py", CART)], |_, ada, bo| {
        ada.sh("sed -i s/order_total/amount_due/ cart.py").silent();

        bo.write("plain.py", "# order_total\nprint(sum([1]))\n")
            .silent();
        bo.write("text.py", "import cart\nprint('order_total')\n")
            .silent();
        bo.write("namesake.py", "import shop\nshop.order_total()\n")
            .silent();
        bo.write("other.js", "order_total();\n").silent();
        bo.write("report.py", REPORT)
            .notified(&["`order_total`", "a1", "cart.py"]);
        bo.write("again.py", REPORT).silent();
    });
}

#[test]
fn removing_a_name_that_another_has_started_to_use_is_told() {
    together_and_apart(&[("cart.py", CART)], |_, ada, bo| {
        bo.write("report.py", REPORT).silent();

        ada.edit("cart.py", "order_total", "amount_due").notified(&[
            "`order_total`",
            "a2",
            "report.py",
        ]);
    });
}

#[test]
fn a_name_that_has_only_moved_or_come_back_is_no_news() {
    for last_step in [
        "echo 'def order_total(): pass' > sums.py",
        "git checkout cart.py",
    ] {
        together_and_apart(&[("cart.py", CART)], |_, ada, bo| {
            ada.write("cart.py", "\n").silent();
            ada.output_of(last_step);

            bo.write("report.py", REPORT).silent();
        });
    }
}

#[test]
fn a_conflict_is_foretold_exactly_if_real_git_then_meets_it() {
    for attribute in ["merge=union", "merge=ours", "merge=undefined", "text"] {
        let _row = row(attribute);
        let repo = TestRepo::with_files(&[
            (".gitattributes", &format!("log.md {attribute}\n")),
            ("log.md", "# Log\n"),
        ]);
        repo.sh("git config merge.ours.driver true");
        let [ada, bo] = apart(&repo);
        ada.edit("log.md", "# Log\n", "# Log\n- ada\n").silent();

        let answer = bo.edit("log.md", "# Log\n", "# Log\n- bo\n");

        let merge = bo.run_unhooked(
            "git commit -qam bo; git -C ~/ada commit -qam ada; git merge -q --no-edit ada",
        );
        if merge.code == Some(0) {
            assert_lacks(&answer.context, &["conflict"]);
        } else {
            answer.notified(&["will conflict"]);
        }
    }
}
