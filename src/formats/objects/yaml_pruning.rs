//! Takes the fields that bringup does not read out of an object's YAML. They are most of its text, and passing over a
//! line costs far less than parsing it.

use bstr::ByteSlice;

use super::yaml_outline::{Entry, Outline};

/// What becomes of a key and of all the lines under it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Dropped,
    Kept,
}

/// An alias may refer to any part of a text, so one with an anchor is left whole.
pub fn pruned(yaml: Vec<u8>) -> Vec<u8> {
    let environment = if yaml.contains_str("DEPENDENCY_") || yaml.contains_str("KeyRef") {
        None
    } else {
        Some(Fate::Dropped)
    };
    let is_release = yaml.contains_str("sh.helm.release.");
    let mut outline = Outline::default();
    let mut kept = Vec::with_capacity(yaml.len() / 2);
    // The column of the key that decides for the lines under it.
    let mut section: Option<(usize, Fate)> = None;
    for line in yaml.lines_with_terminator() {
        if let Some(entry) = outline.read(line) {
            if entry.has_anchor() {
                return yaml;
            }
            if section.is_none_or(|(column, _)| !entry.is_under(column)) {
                let fate = if entry.key == b"env" {
                    environment
                } else if entry.key == b"managedFields" && is_release {
                    None
                } else {
                    fate_of(entry)
                };
                section = fate.map(|fate| (entry.column, fate));
                if fate == Some(Fate::Dropped) && entry.is_item() {
                    // The item's other keys need its dash.
                    kept.extend_from_slice(&line[..entry.column]);
                    kept.push(b'\n');
                }
            }
        }
        if !matches!(section, Some((_, Fate::Dropped))) {
            kept.extend_from_slice(line);
        }
    }
    kept
}

/// Nothing if each of the keys under it must be judged for itself.
fn fate_of(entry: Entry) -> Option<Fate> {
    // A collector's `***HIDDEN***` would be taken for an alias.
    let is_redacted = entry.value.starts_with(b"***");
    match entry.key {
        // Their keys are anyone's to choose.
        b"labels" | b"selector" | b"nodeSelector" => Some(Fate::Kept),
        key if is_unread(key) || is_redacted => Some(Fate::Dropped),
        _ => None,
    }
}

#[rustfmt::skip]
fn is_unread(key: &[u8]) -> bool {
    matches!(
        key,
        // Of any object.
        b"managedFields" | b"fieldsV1" | b"kubectl.kubernetes.io/last-applied-configuration" | b"finalizers"
        | b"generateName" | b"blockOwnerDeletion" | b"controller" | b"lastProbeTime"
        // Of Secrets, ConfigMaps, CRDs, nodes and Events.
        | b"data" | b"stringData" | b"binaryData" | b"versions" | b"images" | b"source" | b"reportingComponent"
        | b"reportingInstance"
        // Of workloads.
        | b"template" | b"jobTemplate" | b"volumeClaimTemplates" | b"progressDeadlineSeconds" | b"revisionHistoryLimit"
        | b"fullyLabeledReplicas" | b"completionMode" | b"manualSelector" | b"podReplacementPolicy"
        | b"terminating" | b"uncountedTerminatedPods"
        // Of pods.
        | b"tolerations" | b"podAffinity" | b"podAntiAffinity" | b"securityContext" | b"dnsPolicy"
        | b"enableServiceLinks" | b"preemptionPolicy" | b"priority" | b"serviceAccount"
        | b"terminationGracePeriodSeconds" | b"hostIP" | b"hostIPs" | b"podIP" | b"podIPs" | b"qosClass"
        // Of containers.
        | b"command" | b"args" | b"fieldRef" | b"httpHeaders" | b"allocatedResources" | b"volumeMounts" | b"lifecycle"
        | b"user" | b"imagePullPolicy" | b"terminationMessagePath" | b"terminationMessagePolicy" | b"containerID"
        | b"imageID"
    )
}
