//! Edits whose old text is not quite in the file, with the real clients as the judges of what such
//! an edit takes.

use maestro_core::Host;

use super::clients::{Team, on_hosts};
use crate::support::model::edit;
use crate::support::{TestRepo, assert_contains, assert_lacks};

const CART: &str = "\
def total_price(items):
    result = 0
    discount_rate = 0.10
    for item in items:
        result += item.price
    return result


def total_weight(parcels):
    weight = 0
    packaging_weight = 0.35
    for parcel in parcels:
        weight += parcel.weight
    return weight
";

fn team_with_cart(host: Host) -> Team {
    Team::in_repo(TestRepo::with_files(&[("cart.py", CART)]), &[host])
}

fn a_stale_block_passes_only_away_from_anothers_lines(host: Host) {
    let team = team_with_cart(host);
    let other = team.repo.agent("other");
    other.edit("cart.py", "0.10", "0.25").passed();
    let (price, weight) = CART.trim_end().split_once("\n\n\n").unwrap();

    team.run(
        host,
        "the job",
        [
            edit("cart.py", price, "def total_price(items):\n    return 0"),
            edit(
                "cart.py",
                &weight.replace("0.35", "0.5"),
                "def total_weight(parcels):\n    return 1",
            ),
        ],
    );

    let seen = team.model.seen("the job");
    assert_contains(
        &seen,
        &[
            "your old text is not in the file",
            "3: discount_rate = 0.25",
        ],
    );
    assert_lacks(&seen, &["back as they were"]);
    assert_eq!(
        team.repo.read("cart.py"),
        price.replace("0.10", "0.25") + "\n\n\ndef total_weight(parcels):\n    return 1\n"
    );
    assert_contains(&team.repo.blame("cart.py").join("\n"), &["a2     return 1"]);
    team.repo.assert_no_faults();
}
on_hosts!(a_stale_block_passes_only_away_from_anothers_lines: opencode gemini);

fn wrong_spaces_pass_only_away_from_anothers_lines(host: Host) {
    let team = team_with_cart(host);
    let other = team.repo.agent("other");
    other.edit("cart.py", "0.10", "0.25").passed();
    let misspell = |lines: &str| match host {
        Host::Pi => lines.replace('\n', " \n"),
        _ => lines.replace("\n    ", "\n  "),
    };

    team.run(
        host,
        "the job",
        [
            edit(
                "cart.py",
                &misspell("result = 0\n    discount_rate = 0.25"),
                "result = 1",
            ),
            edit(
                "cart.py",
                &misspell("weight = 0\n    packaging_weight = 0.35"),
                "weight = 1",
            ),
        ],
    );

    assert_contains(
        &team.model.seen("the job"),
        &["your old text is not in the file"],
    );
    let content = team.repo.read("cart.py");
    assert_contains(
        &content,
        &[
            "result = 0\n    discount_rate = 0.25\n",
            "weight = 1\n    for",
        ],
    );
}
on_hosts!(wrong_spaces_pass_only_away_from_anothers_lines: copilot opencode gemini pi);
