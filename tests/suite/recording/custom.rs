//! The kinds that CRDs define, and Helm's other store.

use std::collections::BTreeSet;

use serde_json::json;

use super::mock::Mock;
use super::objects::{ago, crd, custom, metadata, pod, release};
use super::run::{Desk, until};
use crate::rig::{rows, write};

const GROUP: &str = "pottery.test";

fn start() -> (Mock, Desk) {
    let mock = Mock::start();
    let desk = Desk::with_kubeconfig(&mock.kubeconfig("test"));
    (mock, desk)
}

/// The custom resources for which a watch has been asked.
fn watched(mock: &Mock) -> BTreeSet<String> {
    let requests = mock.with(|state| state.requests.clone());
    let is_custom = |path: &str| path.contains(GROUP) || path.contains("fluxcd");
    requests
        .iter()
        .filter(|request| request.has("watch") && is_custom(&request.path))
        .map(|request| request.resource().to_owned())
        .collect()
}

fn changes_of(desk: &Desk, name: &str) -> Vec<String> {
    let mut changes = desk.changes();
    changes.retain(|change| change.ends_with(&format!(" {name}")));
    changes
}

#[test]
fn a_kind_is_followed_from_its_crds_creation_to_its_deletion_and_no_spec_value_is_saved() {
    let (mock, desk) = start();
    let running = desk.record();
    desk.until_saved("HEARTBEAT");
    mock.apply(crd(GROUP, "Kiln", 0));
    mock.apply(custom(GROUP, "Kiln", "oven", "False"));
    desk.until_saved("oven");
    mock.apply(custom(GROUP, "Kiln", "oven", "True"));
    until("the change", || changes_of(&desk, "oven").len() == 2);
    assert_eq!(desk.ready_objects(GROUP, "Kiln"), ["oven"]);

    mock.with(|state| state.delete(&crd(GROUP, "Kiln", 0)));
    desk.until_saved("VANISHED");
    running.interrupt();
    assert_eq!(
        changes_of(&desk, "oven"),
        ["ADDED oven", "MODIFIED oven", "VANISHED oven"]
    );
    assert!(!desk.all_saved().contains("hunter2"));
}

#[test]
fn among_many_kinds_the_watches_go_to_those_that_matter_and_the_rest_are_listed_at_the_end() {
    let (mock, desk) = start();
    mock.with(|state| {
        for number in 0..200 {
            state.apply(crd(GROUP, &format!("Glaze{number}"), 500 - number));
        }
        state.apply(crd("helm.toolkit.fluxcd.io", "HelmRelease", 900));
        state.apply(custom(GROUP, "Glaze1", "early", "True"));
    });
    let running = desk.record();
    until("a watch of the kind in use", || {
        watched(&mock).contains("glaze1s")
    });

    mock.with(|state| {
        state.apply(custom(GROUP, "Glaze2", "named", "False"));
        state.apply(json!({
            "kind": "Event",
            "metadata": metadata("shop", "named.1"),
            "involvedObject": {"apiVersion": format!("{GROUP}/v1"), "kind": "Glaze2", "namespace": "shop", "name": "named"},
            "firstTimestamp": ago(1),
        }));
    });
    until("a watch of the kind that was named", || {
        watched(&mock).contains("glaze2s")
    });
    until("the first lists", || {
        mock.with(|state| {
            state
                .requests
                .iter()
                .any(|request| request.resource() == "glaze99s")
        })
    });
    mock.apply(custom(GROUP, "Glaze0", "silent", "False"));
    running.interrupt();

    for name in ["early", "named", "silent"] {
        assert_eq!(changes_of(&desk, name), [format!("ADDED {name}")]);
    }
    let watched = watched(&mock);
    assert!(watched.contains("helmreleases") && watched.contains("glaze199s"));
    assert!(watched.len() < 40, "{watched:?}");
}

#[test]
fn forbidden_kinds_cost_only_themselves_and_a_few_remarks() {
    let (mock, desk) = start();
    mock.with(|state| {
        for number in 0..40 {
            state.apply(crd(GROUP, &format!("Glaze{number}"), 0));
            state.refusals.insert(format!("glaze{number}s").leak(), 403);
        }
        state.apply(crd(GROUP, "Kiln", 500));
        state.apply(custom(GROUP, "Kiln", "oven", "True"));
    });
    desk.record_script("true").end();
    assert_eq!(changes_of(&desk, "oven"), ["ADDED oven"]);
    let forbidden = desk.notices("forbidden to read");
    assert!(forbidden.len() <= 6, "{forbidden:?}");
    assert_eq!(desk.notices("glaze0s.pottery.test").len(), 1);
    assert_eq!(desk.notices("further custom resources").len(), 1);
    assert_eq!(desk.damage(), None);
}

#[test]
fn a_kind_without_a_status_or_outside_the_namespace_is_not_asked_for() {
    let (mock, desk) = start();
    let mut recipe = crd(GROUP, "Recipe", 0);
    recipe["spec"]["versions"][0]["schema"]["openAPIV3Schema"] =
        json!({"properties": {"spec": {}}});
    let mut quarry = crd(GROUP, "Pit", 0);
    quarry["spec"]["scope"] = "Cluster".into();
    for object in [
        recipe,
        quarry,
        crd(GROUP, "Kiln", 0),
        crd("../..", "Stray", 0),
    ] {
        mock.apply(object);
    }
    desk.bringup(&["record", "run", "-n", "shop", "--", "true"])
        .end();
    let requests = mock.with(|state| state.requests.clone());
    let paths = requests.iter().map(|request| &*request.path);
    let custom: BTreeSet<&str> = paths
        .filter(|path| path.contains(GROUP) || path.contains("stray"))
        .collect();
    assert_eq!(
        Vec::from_iter(custom),
        ["/apis/pottery.test/v1/namespaces/shop/kilns"]
    );
}

#[test]
fn a_users_rule_decides_which_fields_are_kept() {
    let (mock, desk) = start();
    let mut oven = custom(GROUP, "Kiln", "oven", "False");
    oven["status"]["heat"] = "glowing".into();
    mock.apply(crd(GROUP, "Kiln", 0));
    mock.apply(oven);
    let rules = format!("[[kind]]\ngroups = [\"{GROUP}\"]\nready = [\"status.heat=glowing\"]\n");
    write(desk.path(""), "rules.toml", rules);
    let ended = desk
        .bringup(&["record", "run", "--rules", "rules.toml", "--", "true"])
        .end();
    assert!(desk.all_saved().contains("glowing"), "{ended:?}");
}

#[test]
fn a_release_in_a_config_map_is_recorded_without_its_data() {
    let (mock, desk) = start();
    let mut stored = release("till");
    stored["kind"] = "ConfigMap".into();
    mock.apply(stored);
    mock.apply(pod("shop", "web"));
    desk.record_script("true").end();
    assert!(rows(&desk.report()["phases"], "name").contains(&"till".to_owned()));
    let requests = mock.with(|state| state.requests.clone());
    for request in requests
        .iter()
        .filter(|request| request.resource() == "configmaps")
    {
        assert!(request.headers["accept"].contains("as=PartialObjectMetadata"));
        assert_eq!(request.query["labelSelector"], "owner=helm");
    }
}
