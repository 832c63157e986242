//! The jobs of CI systems, and recorded commands, with the installers in them.

use proptest::prelude::*;

use super::{PLAYBOOK, failures, prefixed, recorded, state, timed, verdict};
use crate::documents::scan_chunks;
use crate::rig::{random, report, rows, stream, try_read};

const KIND: &str = "Creating cluster \"ci\" ...\n • Starting control-plane 🕹️  ...\n ✓ Starting control-plane 🕹️\n\
    Set kubectl context to \"kind-ci\"\n";

fn actions_job(ending: &str) -> String {
    timed(&format!(
        "Current runner version: '2.330.0'\n##[group]Run helm/kind-action@v1\n##[endgroup]\n{KIND}\
         ##[group]Run helm install till ./till -n shop --wait\n##[endgroup]\n{ending}\
         ##[group]Run kubectl get pods -n shop\n##[endgroup]\nPost job cleanup.\nCleaning up orphan processes\n"
    ))
}

#[test]
fn the_steps_of_github_actions_hold_those_of_the_programs_that_they_run() {
    let finished = report(actions_job(
        "NAME: till\nNAMESPACE: shop\nSTATUS: deployed\n",
    ));
    assert_eq!(
        rows(&finished["tasks"], "name parent status duration_s"),
        [
            "Run helm/kind-action@v1 null ok 6.0",
            "kind : Starting control-plane 0 ok 1.0",
            "Run helm install till ./till -n shop --wait null ok 5.0",
            "helm install till 2 ok 3.0",
            "Run kubectl get pods -n shop null ok 2.0",
        ]
    );
    assert_eq!(
        rows(&finished["tasks"][3]["about"], "namespace object"),
        ["shop release/till"]
    );
    assert_eq!(state(&finished), "finished");

    let failed = report(actions_job(
        "Error: context deadline exceeded\n##[error]Process completed with exit code 1.\n",
    ));
    assert!(
        verdict(&failed).ends_with("in “helm install till”."),
        "{}",
        verdict(&failed)
    );
    let timed_out = report(actions_job(
        "##[error]The action 'Install' has timed out after 5 minutes.\n",
    ));
    assert_eq!(
        verdict(&timed_out),
        "The job timed out after 12s, in “helm install till”."
    );
}

#[test]
fn what_kubectl_prints_in_a_job_counts_only_after_a_failure() {
    let pods = "NAME                    READY   STATUS             RESTARTS      AGE\n\
                till-6b9d7c8f45-q7wzt   0/1     CrashLoopBackOff   5 (40s ago)   5m\n";
    let failed = report(actions_job(&format!(
        "Error: context deadline exceeded\n{pods}##[error]Process completed with exit code 1.\n"
    )));
    assert_eq!(failed["outcome"]["object"], "Deployment/till");
    let finished = report(actions_job(&format!(
        "NAME: till\nSTATUS: deployed\n{pods}"
    )));
    assert_eq!(rows(&finished["workloads"], "object"), [""; 0]);
    let recovered = report(actions_job(&format!(
        "timed out waiting for the condition on pods/a\n{pods}pod/a condition met\n"
    )));
    assert_eq!(rows(&recovered["workloads"], "object"), [""; 0]);
}

#[test]
fn a_job_of_gitlab_fails_in_its_script_and_is_timed_by_its_sections() {
    let job = |ending: &str| {
        format!(
            "Running with gitlab-runner 18.0.0 (abc)\nsection_start:1747216800:step_script\r\x1b[0KExecuting\n$ ./install\n\
             install: error: the till is shut\nsection_end:1747216890:step_script\r\x1b[0Ksection_start:1747216890:after_script\r\x1b[0K\n\
             error: no logs\nsection_end:1747216895:after_script\r\x1b[0K\n{ending}\n"
        )
    };
    let failed = report(job("ERROR: Job failed: exit code 1"));
    assert_eq!(
        failures(&failed),
        ["stuck", "step_script install: error: the till is shut"]
    );
    assert_eq!(rows(&failed["tasks"], "duration_s"), ["90.0", "5.0"]);
    assert_eq!(state(&report(job("Job succeeded"))), "finished");
    assert_eq!(state(&report(job(""))), "unknown");
    let timed_out = report(job(
        "ERROR: Job failed: execution took longer than 1h0m0s seconds",
    ));
    assert!(verdict(&timed_out).starts_with("The job timed out"));
}

#[test]
fn prow_s_steps_are_timed_by_their_own_lines() {
    let report = report(
        "INFO[2025-05-14T10:00:00Z] Running step e2e-install.\nlevel=error msg=Bootstrap failed to complete\n\
         INFO[2025-05-14T10:40:00Z] Step e2e-install failed after 40m0s.\n",
    );
    assert_eq!(
        verdict(&report),
        "The installer failed after 40m00s, in “e2e-install”."
    );
}

#[test]
fn zuul_s_own_failures_are_read_in_each_form_and_stage() {
    for stage in ["", "PRE-"] {
        for (result, error) in [
            ("node | ERROR: the till is shut", "the till is shut"),
            (
                "node | MODULE FAILURE:\nnode | Traceback (most recent call last):\nnode | OSError: no till",
                "OSError: no till",
            ),
            (
                "node | error: no till\nnode | ERROR\nnode | {\nnode |   \"msg\": \"non-zero return code\"\nnode | }",
                "error: no till",
            ),
        ] {
            let job = format!(
                "{stage}RUN START: [untrusted : shop]\nTASK [Open]\n{result}\nPLAY RECAP\n\
                 node | ok: 0 changed: 0 unreachable: 0 failed: 1\n{stage}RUN END RESULT_NORMAL: [untrusted : shop]\n"
            );
            let report = report(prefixed("2025-05-14 10:00:SS.000000 | ", &job));
            assert_eq!(
                failures(&report),
                ["stuck".to_owned(), format!("Open {error}")],
                "{stage}"
            );
        }
    }
}

#[test]
fn any_other_recorded_command_is_one_step_with_its_last_error() {
    let output = "starting\nfatal: the till is shut\nmake: *** [Makefile:3: up] Error 1\n";
    let failed = report(recorded("/usr/bin/make", output, 2));
    assert_eq!(failures(&failed), ["stuck", "make fatal: the till is shut"]);
    assert_eq!(
        rows(
            &report(recorded("make", output, 0))["tasks"],
            "name status duration_s"
        ),
        ["make ok 70.0"]
    );
    assert!(
        verdict(&report(recorded("timeout", "", 124))).starts_with("The job timed out after 1m10s")
    );
}

proptest! {
    #![proptest_config(random::config(48))]

    /// Lines of several installers, in any order and with any missing.
    #[test]
    fn steps_are_in_order_and_within_the_run_whatever_the_lines(picks in prop::collection::vec(any::<prop::sample::Index>(), 1..50)) {
        let sources = [PLAYBOOK, KIND, super::programs::KUBEADM, super::programs::TOFU, super::programs::HELMFILE, super::programs::HELM_DEBUG];
        let mut lines: Vec<&str> = sources.iter().flat_map(|source| source.lines()).collect();
        lines.extend(["##[group]Run make", "##[endgroup]", "Post job cleanup.", "##[error]Process completed with exit code 1.", "+ kubectl wait pod/a"]);
        let text = timed(&picks.iter().map(|pick| *pick.get(&lines)).collect::<Vec<_>>().join("\n"));
        let whole = format!("{:?}", scan_chunks([text.as_bytes()]));
        prop_assert_eq!(format!("{:?}", scan_chunks(text.as_bytes().chunks(7))), whole);
        if let Ok(snapshot) = try_read(vec![stream(text)]) {
            let installer = &snapshot.install.installer;
            for (index, task) in installer.tasks.iter().enumerate() {
                prop_assert!(task.parent < Some(index));
                if let Some(period) = task.period() {
                    prop_assert!(installer.span.is_some_and(|span| span.contains(period.start)));
                }
            }
            prop_assert!(installer.failed_task.is_none() || installer.has_failed());
        }
    }
}
