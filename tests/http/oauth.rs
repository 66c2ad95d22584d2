//! Access tokens from an identity provider.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use jsonwebtoken::{Algorithm, EncodingKey, Header, get_current_timestamp};
use serde_json::{Value, json};

use super::{
    client::call,
    issuer::{AUDIENCE, ISSUER, Key, KeyServer, claims, key_set, table, trusting},
    service::{Service, eventually, json_lines, user},
};
use crate::support::{Disk, assert_has};

fn with(name: &str, value: impl Into<Value>) -> Value {
    let mut claims = claims("ana");
    claims[name] = value.into();
    claims.as_object_mut().unwrap().retain(|_, value| !value.is_null());
    claims
}

#[test]
fn a_client_is_led_from_the_refusal_to_the_issuer() {
    let (disk, key) = (Disk::new(), Key::new("k"));
    let service = Service::start(&disk, &(trusting(&disk, &key) + "scopes = ['files', 'agent']"));
    let anybody = service.anybody.with("Host", "files.example");
    let path = "/.well-known/oauth-protected-resource";
    let refusal = anybody.ping();
    assert_eq!(refusal.status, 401);
    let wanted =
        format!(r#"Bearer realm="batas", resource_metadata="https://files.example{path}/mcp", scope="files agent""#);
    assert_eq!(refusal.header("www-authenticate"), wanted);
    for path in [path, &format!("{path}/mcp")] {
        let metadata = anybody.get(path).json();
        assert_eq!((&metadata["resource"], &metadata["authorization_servers"]), (&json!(AUDIENCE), &json!([ISSUER])));
        assert_eq!(metadata["scopes_supported"], json!(["files", "agent"]));
    }

    disk.mkdir("homes/ana");
    let narrow = anybody.bearing(&key.sign(&with("scope", "files agents"))).ping();
    assert_eq!(narrow.status, 403);
    assert_has(narrow.header("www-authenticate"), &[r#"error="insufficient_scope""#]);
    for claims in [with("scope", "agent mail files"), with("scp", json!(["files", "agent"]))] {
        assert_eq!(anybody.bearing(&key.sign(&claims)).ping().status, 200);
    }
}

#[test]
fn a_token_that_is_wrong_in_any_way_gets_401() {
    let (disk, key, for_encryption) = (Disk::new(), Key::new("k"), Key::new("enc"));
    let mut not_for_signing = for_encryption.public();
    not_for_signing["use"] = "enc".into();
    let shared_secret = json!({"kty": "oct", "kid": "oct", "k": BASE64_URL_SAFE_NO_PAD.encode([7; 32])});
    let keys = key_set(&[json!({"kty": "future"}), shared_secret, not_for_signing, key.public()]);
    let service = Service::start(&disk, &table(&disk, &disk.write("etc/jwks.json", keys)));
    disk.mkdir("homes/ana");

    let encode = |json: Value| BASE64_URL_SAFE_NO_PAD.encode(json.to_string());
    let hmac = |id: &str, secret: &[u8]| {
        let header = Header { kid: Some(id.to_owned()), ..Header::new(Algorithm::HS256) };
        jsonwebtoken::encode(&header, &claims("ana"), &EncodingKey::from_secret(secret).unwrap()).unwrap()
    };
    let of_bob = key.token("bob");
    let [header, _, signature] = of_bob.split('.').collect::<Vec<_>>()[..] else { panic!() };
    let now = get_current_timestamp();
    let tokens = [
        ("expired", key.sign(&with("exp", now - 1))),
        ("expired", key.sign(&with("exp", now - 3600))),
        ("not valid yet", key.sign(&with("nbf", now + 3600))),
        ("another audience", key.sign(&with("aud", "https://other.example/mcp"))),
        ("another issuer", key.sign(&with("iss", "https://id.example/"))),
        ("needs the claims", key.sign(&with("exp", Value::Null))),
        ("needs the claims", key.sign(&with("aud", Value::Null))),
        ("needs the claims", key.sign(&with("iss", Value::Null))),
        ("needs the claims", key.sign(&with("sub", Value::Null))),
        ("not known", format!("{}.{}.", encode(json!({"alg": "none"})), encode(claims("ana")))),
        ("not signed", format!("{header}.{}.", encode(claims("ana")))),
        ("not signed", format!("{header}.{}.{signature}", encode(claims("ana")))),
        ("not signed", Key::new("k").token("ana")),
        ("not signed", Key::new("other").token("ana")),
        ("not signed", for_encryption.token("ana")),
        ("not signed", hmac("oct", &[7; 32])),
        ("not signed", hmac("k", key.public().to_string().as_bytes())),
    ];
    let write = call("write_file", json!({"path": "a.txt", "content": ""}));
    for (reason, token) in &tokens {
        let reply = service.anybody.bearing(token).post(&write);
        assert_eq!(reply.status, 401, "{reason}");
        assert_has(reply.header("www-authenticate"), &[r#"error="invalid_token""#, reason, "resource_metadata="]);
    }
    assert!(!disk.exists("homes/ana/a.txt"));
    assert!(!service.log().contains("eyJ"));

    service.anybody.bearing(&key.sign(&with("aud", json!(["other", AUDIENCE])))).post(&write).answer().ok();
    assert!(disk.exists("homes/ana/a.txt"));
}

#[test]
fn a_token_for_another_purpose_gets_401() {
    let (disk, mut key) = (Disk::new(), Key::new("k"));
    let service = Service::start(&disk, &trusting(&disk, &key));
    disk.mkdir("homes/ana");
    for (typ, status) in [
        (None, 200),
        (Some("JWT"), 200),
        (Some("at+jwt"), 200),
        (Some("application/AT+JWT"), 200),
        (Some("logout+jwt"), 401),
        (Some("application/secevent+JWT"), 401),
    ] {
        key.header.typ = typ.map(str::to_owned);
        assert_eq!(service.anybody.bearing(&key.token("ana")).ping().status, status, "{typ:?}");
    }
    key.header.typ = None;
    let untyped_logout = with("events", json!({"http://schemas.openid.net/event/backchannel-logout": {}}));
    assert_eq!(service.anybody.bearing(&key.sign(&untyped_logout)).ping().status, 401);
}

#[test]
fn a_client_may_be_told_other_scopes_than_its_token_must_have() {
    let (disk, key) = (Disk::new(), Key::new("k"));
    let scopes = "scopes = 'Files'\nadvertised-scopes = ['api://app/Files', 'offline_access']";
    let service = Service::start(&disk, &(trusting(&disk, &key) + scopes));
    disk.mkdir("homes/ana");
    assert_has(service.anybody.ping().header("www-authenticate"), &[r#"scope="api://app/Files offline_access""#]);
    let metadata = service.anybody.get("/.well-known/oauth-protected-resource").json();
    assert_eq!(metadata["scopes_supported"], json!(["api://app/Files", "offline_access"]));
    let status = |scope| service.anybody.bearing(&key.sign(&with("scp", scope))).ping().status;
    assert_eq!(["Files", "api://app/Files offline_access"].map(status), [200, 403]);
}

#[test]
fn another_claim_can_name_the_folder() {
    let (disk, key) = (Disk::new(), Key::new("k"));
    let service = Service::start(&disk, &(trusting(&disk, &key) + "subject-claim = 'email'"));
    disk.mkdir("homes/ana");
    disk.mkdir("homes/bob@id.example");
    let write = call("write_file", json!({"path": "a.txt", "content": ""}));
    let status = |claims: Value| service.anybody.bearing(&key.sign(&claims)).post(&write).status;
    let mut unverified = with("email", "bob@id.example");
    unverified["email_verified"] = false.into();
    assert_eq!(
        [claims("ana"), with("email", 7), unverified, with("email", "../outside")].map(status),
        [401, 401, 401, 403]
    );
    assert!(!disk.exists("homes/bob@id.example/a.txt"));
    assert_eq!(status(with("email", "bob@id.example")), 200);
    assert!(disk.exists("homes/bob@id.example/a.txt") && !disk.exists("homes/ana/a.txt"));
}

#[test]
fn a_subject_keeps_its_calls_in_flight_across_a_reload_and_gets_the_new_rules() {
    let (disk, key) = (Disk::new(), Key::new("k"));
    let config = format!("[http]\nrequest-seconds = 600\n{}calls-in-flight = 1\n", trusting(&disk, &key));
    let service = Service::start(&disk, &config);
    disk.mkdir("homes/ana");
    let ana = service.anybody.bearing(&key.token("ana"));
    let held = ana.admitted(100);
    service.reload(&disk, &(config + "read-only = true")).unwrap();
    assert_eq!(ana.ping().status, 429);
    drop(held);
    let write = call("write_file", json!({"path": "a.txt", "content": ""}));
    eventually(|| Some(ana.post(&write)).filter(|reply| reply.status == 200)).answer().error();
    assert!(!disk.exists("homes/ana/a.txt"));
}

#[test]
fn a_token_that_was_accepted_still_expires() {
    let (disk, key) = (Disk::new(), Key::new("k"));
    let service = Service::start(&disk, &trusting(&disk, &key));
    disk.mkdir("homes/ana");
    let ana = eventually(|| {
        let ana = service.anybody.bearing(&key.sign(&with("exp", get_current_timestamp() + 3)));
        (ana.ping().status == 200).then_some(ana)
    });
    eventually(|| (ana.ping().status == 401).then_some(()));
}

#[test]
fn keys_rotate_without_a_restart() {
    let (disk, old, new, issuer) = (Disk::new(), Key::new("old"), Key::new("new"), KeyServer::start());
    issuer.publish(Some(&old));
    let config = table(&disk, &issuer.url);
    let service = Service::start(&disk, &config);
    disk.mkdir("homes/ana");
    let status = |token: &str| service.anybody.bearing(token).ping().status;
    let (old_token, new_token, stranger) = (old.token("ana"), new.token("ana"), Key::new("stranger").token("ana"));
    eventually(|| service.events("keys").pop());
    assert_eq!(status(&old_token), 200);

    issuer.publish(Some(&new));
    assert_eq!((status(&new_token), status(&old_token)), (200, 401));
    (0..30).for_each(|_| assert_eq!(status(&stranger), 401));
    assert!(issuer.fetches() < 15, "each unknown key caused a fetch");

    issuer.publish(None);
    service.reload(&disk, &config).unwrap();
    eventually(|| service.events("keys-failed").pop());
    assert_eq!(status(&new_token), 200);
}

#[test]
fn a_provider_that_is_down_at_the_start_holds_up_only_its_own_users() {
    let (disk, key, issuer) = (Disk::new(), Key::new("k"), KeyServer::start());
    let service = Service::start(&disk, &(table(&disk, &issuer.url) + &user(&disk, "bob")));
    disk.mkdir("homes/ana");
    let ana = service.anybody.bearing(&key.token("ana"));
    assert_eq!((ana.ping().status, service.user("bob").ping().status), (503, 200));
    issuer.publish(Some(&key));
    eventually(|| (ana.ping().status == 200).then_some(()));
}

#[test]
fn a_subject_is_only_ever_one_real_folder() {
    let (disk, key) = (Disk::new(), Key::new("k"));
    let service = Service::start(&disk, &trusting(&disk, &key));
    for folder in ["homes/bob/inner", "homes/.snapshot", "homes/auth0|12 ü", "homes/{sub}", "homes/a\\b", "homes/a\nb"]
    {
        disk.mkdir(folder);
    }
    disk.link("homes/to-bob", "bob");
    disk.link("homes/out", "../outside");
    let before = (disk.snapshot("homes"), disk.snapshot("outside"));
    let write = call("write_file", json!({"path": "a.txt", "content": ""}));
    let outside = disk.path("outside");
    let names = ["", ".", "..", "../outside", "bob/", "./bob", "bob/inner", "a\\b", "a\nb", "bob\0", ".snapshot"];
    for subject in names.into_iter().chain([&outside, "to-bob", "out", "new"]) {
        let reply = service.anybody.bearing(&key.token(subject)).post(&write);
        assert_eq!(reply.status, 403, "{subject:?}");
        assert!(!reply.body.contains("homes"));
    }
    assert_eq!((disk.snapshot("homes"), disk.snapshot("outside")), before);
    assert_has(&service.log(), &["oauth:to-bob", "is a link"]);

    disk.mkdir("homes/new");
    for subject in ["new", "auth0|12 ü", "{sub}"] {
        service.anybody.bearing(&key.token(subject)).post(&write).answer().ok();
        assert!(disk.exists(&format!("homes/{subject}/a.txt")));
    }
}

#[test]
fn a_subject_cannot_command_the_terminal_that_shows_the_log() {
    let (disk, key) = (Disk::new(), Key::new("k"));
    let service = Service::start(&disk, &trusting(&disk, &key));
    assert_eq!(service.anybody.bearing(&key.token("a\u{9b}2J\u{202e}")).ping().status, 403);
    assert_eq!(eventually(|| service.events("no-folder").pop())["user"], "oauth:a\u{9b}2J\u{202e}");
    assert!(!service.log().contains(['\u{9b}', '\u{202e}']));
}

#[test]
fn a_subject_is_not_the_named_user_of_that_name() {
    let (disk, key) = (Disk::new(), Key::new("k"));
    let named = super::service::user_with("ana", &[&disk.mkdir("homes/ana")]);
    let service = Service::start(&disk, &format!("audit = '../audit'\n{named}{}", trusting(&disk, &key)));
    assert_has(&service.log(), &["an OAuth subject can reach"]);
    service.user("ana").write("named.txt", "x").ok();

    let subject = service.anybody.bearing(&key.token("ana"));
    assert!(!subject.call("list_changes", json!({})).ok().contains("named.txt"));
    subject.call("undo_change", json!({})).error();
    assert!(disk.exists("homes/ana/named.txt"));
    assert_eq!(json_lines(&disk.read("audit")).last().unwrap()["user"], "oauth:ana");
}
