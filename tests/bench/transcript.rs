//! A terminal's transcript of any size: for each namespace a table of pods, their descriptions, and their logs.

use std::fmt::{self, Write};

const WORKLOADS: usize = 10;
/// As `kubectl logs --tail 100` gives.
const LOG_LINES: usize = 100;

pub fn transcript(bytes: usize) -> Result<String, fmt::Error> {
    let mut text = String::with_capacity(bytes);
    let mut namespace = 0;
    while text.len() < bytes {
        namespace += 1;
        writeln!(text, "$ kubectl get pods -n team-{namespace}")?;
        writeln!(
            text,
            "NAME                    READY   STATUS    RESTARTS   AGE"
        )?;
        for number in 0..WORKLOADS {
            writeln!(
                text,
                "web-{number}-5d8f7c6b9-x2k4q   0/1     Running   0          5m"
            )?;
        }
        for number in 0..WORKLOADS {
            describe(
                &mut text,
                &format!("team-{namespace}"),
                &format!("web-{number}"),
            )?;
        }
        for number in 0..WORKLOADS / 2 {
            writeln!(
                text,
                "$ kubectl logs -n team-{namespace} web-{number}-5d8f7c6b9-x2k4q --tail 100"
            )?;
            for attempt in 0..LOG_LINES {
                writeln!(
                    text,
                    "level=warn msg=\"the store has not answered yet, trying again\" attempt={attempt} peer=store:5432"
                )?;
            }
        }
    }
    Ok(text)
}

fn describe(text: &mut String, namespace: &str, name: &str) -> fmt::Result {
    write!(
        text,
        "\
$ kubectl describe pod -n {namespace} {name}-5d8f7c6b9-x2k4q
Name:             {name}-5d8f7c6b9-x2k4q
Namespace:        {namespace}
Priority:         0
Service Account:  {name}
Node:             node-a/192.0.2.4
Start Time:       Wed, 14 May 2025 10:00:00 +0000
Labels:           app={name}
                  pod-template-hash=5d8f7c6b9
Annotations:      <none>
Status:           Running
IP:               10.88.0.7
Controlled By:  ReplicaSet/{name}-5d8f7c6b9
Containers:
  main:
    Container ID:   containerd://5a0c2f7be41d9e8836c1b07f44a2d95e6c3b18f0a7d4e2915c6b3f8e0d7a4c21
    Image:          registry.example/shop/{name}:1.4
    Image ID:       registry.example/shop/{name}@sha256:9b1e4d7a2c5f8e0b3d6a9c2f5e8b1d4a7c0f3e6b9d2a5c8f1e4b7d0a3c6f9e25
    Port:           8080/TCP
    Host Port:      0/TCP
    State:          Running
      Started:      Wed, 14 May 2025 10:00:04 +0000
    Ready:          False
    Restart Count:  0
    Limits:
      cpu:     300m
      memory:  128Mi
    Readiness:  http-get http://:8080/ready delay=0s timeout=1s period=10s #success=1 #failure=3
    Environment:
      STORE:  store:5432
    Mounts:
      /var/run/secrets/kubernetes.io/serviceaccount from kube-api-access-9t25k (ro)
Conditions:
  Type              Status
  Initialized       True
  Ready             False
  ContainersReady   False
  PodScheduled      True
Volumes:
  kube-api-access-9t25k:
    Type:                    Projected (a volume that contains injected data from multiple sources)
    TokenExpirationSeconds:  3607
    ConfigMapName:           kube-root-ca.crt
    ConfigMapOptional:       <nil>
    DownwardAPI:             true
QoS Class:                   Burstable
Node-Selectors:              <none>
Tolerations:                 node.kubernetes.io/not-ready:NoExecute op=Exists for 300s
                             node.kubernetes.io/unreachable:NoExecute op=Exists for 300s
Events:
  Type     Reason     Age                  From               Message
  ----     ------     ----                 ----               -------
  Normal   Scheduled  5m                   default-scheduler  Successfully assigned {namespace}/{name}-5d8f7c6b9-x2k4q to node-a
  Normal   Pulled     4m57s                kubelet            Container image \"registry.example/shop/{name}:1.4\" already present on machine
  Normal   Started    4m56s                kubelet            Started container main
  Warning  Unhealthy  5s (x30 over 4m50s)  kubelet            Readiness probe failed: HTTP probe failed with statuscode: 503

"
    )
}
