//! What is masked as a credential, and what must stay readable.

use std::borrow::Cow;

use bringup::base::text::mask;
use bringup::formats::recording::redaction::Redactor;
use proptest::prelude::*;

fn masked(text: &str) -> String {
    String::from_utf8(mask(text.as_bytes()).into_owned()).unwrap()
}

/// Each text is given with each secret in the place of its `***`.
#[track_caller]
fn assert_masks(secrets: &[&str], texts: &[&str]) {
    let mut wrong = Vec::new();
    for (secret, shown) in secrets
        .iter()
        .flat_map(|secret| texts.iter().map(move |shown| (secret, shown)))
    {
        let result = masked(&shown.replace("***", secret));
        if result != *shown {
            wrong.push(format!("{result}   (wanted {shown})"));
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

#[test]
fn any_value_of_a_name_like_a_passwords_goes_and_its_surroundings_stay() {
    assert_masks(
        &["swordfish", "s3cr3t.Valu3", "Tr0ub4dor!", "1234"],
        &[
            "OS_PASSWORD=*** next",
            "PGPASSWORD=*** psql",
            "password    = ***",
            "password\t= '***'",
            "password: *** and so on",
            r#"{"stdout": "user: a\npassword: ***\nhost: b"}"#,
            r#"{"stdout": "a\ntoken: ***\nhost: b"}"#,
            "failed; db_pass: ***",
            "memcache_secret_key: ***",
            "  rabbitPassword2: \"***\"",
            "admin_token: ***",
            "  token: ***",
            "--set auth.rootPassword=***,auth.user=a",
            "Server=db;Pwd=***;Database=a",
            "/proxy/?a=b&access_token=***&cd=e",
            r#"{"admin_password": "***", "user": "a"}"#,
            r#"err="{\"token\":\"***\"}""#,
            r#""{\\\"password\\\": \\\"***\\\", \\\"user\\\": \\\"a\\\"}""#,
            "{'login_password': u'***', 'user': u'a'}",
            r#"{"name": "DB_PASSWORD", "value": "***"}, {"name": "DB_HOST", "value": "db"}"#,
            r#"bad value: {\"name\":\"API_TOKEN\",\"value\":\"***\"}"#,
            "- name: DB_PASSWORD\n  value: ***\n- name: DB_HOST\n  value: db",
            r"- name: DB_PASS\n  value: '***'\n",
            "{Name:DB_PASSWORD Value:*** ValueFrom:nil}",
            ".dockerconfigjson: ***",
            r#"{"tls.key": "***"}"#,
            "client-key-data: ***",
            "password: |\n  ***\nuser: a",
            "<password>***</password>",
        ],
    );
}

#[test]
fn a_password_in_a_command_a_url_or_a_header_goes() {
    assert_masks(
        &["swordfish", "s3cr3t.Valu3"],
        &[
            "+ mysql -uroot -p*** -h db -P3306",
            "mysqldump -p'***' shop",
            r#"["mariadb", "-u", "root", "-p***"]"#,
            "curl -s -u admin:*** https://a.test",
            "curl --user 'admin:***' https://a.test",
            r#"["curl", "-u", "admin:***"]"#,
            "sshpass -p *** ssh -p 22 node",
            "docker login -u ci -p *** registry.test",
            "redis-cli -h cache -a *** ping",
            "ipmitool -U root -P *** power on",
            "rabbitmqctl add_user nova ***",
            "openssl rsa -passin pass:*** -in a.pem",
            "kubectl create secret generic a --from-literal=admin=***",
            "kubeadm join --v --token *** --v 2",
            r#"["login", "--password", "***"]"#,
            "CREATE USER a IDENTIFIED BY '***';",
            "ALTER ROLE a WITH PASSWORD '***';",
            "Post \"https://gate:***@auth.example/review\": EOF",
            "git clone https://***@git.test/a.git",
            "mysql+pymysql://glance:***@db/glance",
            "root:***@tcp(db:3306)/x",
            "Authorization: Bearer ***",
            "Authorization:[Basic ***] Accept:[a]",
            "X-Auth-Token: ***",
        ],
    );
    assert_masks(
        &["p@ss", "ab/cd+ef", "/abc", "1a/b"],
        &["amqp://u:***@mq/ and", "https://u:***@host/path"],
    );
    assert_masks(&["12/ab"], &["postgresql://u:***@db/a"]);
    assert_masks(&[r#"two \"words\""#], &[r#"{"password": "***", "a": 1}"#]);
}

#[test]
fn a_key_is_known_by_its_form() {
    assert_masks(
        &["AQBzb21lIGludmVudGVkIGtleSBmb3IgYSB0ZXN0==", "AQDabc123=="],
        &["[client.admin]\n\tkey = ***\n\tcaps mon = \"allow *\""],
    );
    assert_masks(
        &[
            "eyJhbGciOiJSUzI1.e30.c2ln",
            "LS0tLS1CRUdJTiBQUklWQVRFIEtFWS0tLS0tCmludmVudGVk",
            "eyJhdXRocyI6eyJhIjp7fX19",
        ],
        &["got *** from it"],
    );
    assert_masks(
        &["dXNlcjppbnZlbnRlZDEyMw==", "0f1e2d3c4b5a69788796a5b4"],
        &[
            r#"{"auths":{"a.test":{"auth":"***"}}}"#,
            "rbd_key: ***",
            "using token: *** for it",
        ],
    );
}

#[test]
fn masked_json_is_still_json() {
    assert_eq!(
        masked(
            r#"{"password": 20260514, "update_password": true, "a": "enter password:", "b": 1}"#
        ),
        r#"{"password": "***", "update_password": true, "a": "enter password:", "b": 1}"#
    );
}

#[test]
fn a_value_on_the_line_after_its_name_goes_from_a_stream() {
    let mut redactor = Redactor::default();
    let shown = [
        "    - name: DB_PASSWORD",
        "      value: ***",
        "    - name: DB_HOST",
        "      value: db",
        r#"    "name": "API_TOKEN","#,
        r#"    "value": "***""#,
        "password: |-",
        "  ***",
    ];
    let printed =
        shown.map(|line| redactor.printed_line(line.replace("***", "swordfish").as_bytes()));
    assert_eq!(printed, shown);
}

#[test]
fn talk_about_credentials_is_left_alone() {
    assert_masks(
        &[""],
        &[
            "invalid bearer token, service account token has expired",
            "secret \"keystone-certs\" not found",
            "secretName: keystone-certs",
            "existingSecret: db",
            "DB_PASSWORD:  <set to the key 'password' in secret 'db'>  Optional: false",
            "failed to fetch token: serviceaccounts \"a\" is forbidden",
            "failed to get serviceaccount token: Unauthorized",
            "failed to get secret: \"db\" not found",
            "error reading secret shop/db-password: secrets \"db-password\" not found",
            "volume \"db-secret\" : secret \"db-secret\" not found",
            "couldn't find key DB_PASSWORD in Secret shop/db",
            "could not read password: permission denied",
            "open /etc/certs/tls.key: no such file or directory",
            r#""Failed to watch" secret="shop/db-admin" key="shop/web-5d8f7c9b64""#,
            "Access denied for user 'a'@'b' (using password: YES)",
            "the --token flag is required",
            "--password-stdin --secret-name db --token-file /a/b",
            "private_key_file=/a/b private_key=/root/keys/ci PWD=/home/ci",
            "TASK [gen_password : Create user] ....",
            "--- PASS: TestLogin (0.01s)",
            "https://10.0.0.1:443/a@b?timeout=10s",
            "docker-pullable://images.test:5000/web@sha256:0f1e docker://web:1.2@sha256:0f1e",
            "images.test/vault-password:1.2.3",
            "ssh://git@git.test/a",
            "key:/secrets/mail/a",
            "{key: node-role.kubernetes.io/control-plane, value: a}",
            "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef: {name: db, key: password}",
            "kubectl logs mariadb-0 -previous; mysql -P3306 -h db",
            "LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0t",
        ],
    );
}

proptest! {
    #[test]
    fn any_text_can_be_masked_and_no_line_is_lost(
        text in r#"(password|name|value|token|--|mysql |-p|://|[a1:= "'\\,@/{|\n]|\\n){0,24}"#
    ) {
        let result = mask(text.as_bytes());
        prop_assert_eq!(String::from_utf8_lossy(&result).matches('\n').count(), text.matches('\n').count());
        if let Cow::Owned(result) = result {
            prop_assert!(String::from_utf8(result).unwrap().contains("***"));
        }
    }
}
