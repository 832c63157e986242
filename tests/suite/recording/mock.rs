//! An API server on loopback that lists, watches and serves logs, and misbehaves when it is told to.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::thread;

use serde_json::{Value, json};

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    pub path: String,
    pub query: HashMap<String, String>,
    /// By their names in lower case.
    pub headers: HashMap<String, String>,
}

impl Request {
    /// `pods`, or `log` for a pod's log.
    pub fn resource(&self) -> &str {
        self.path.rsplit('/').next().unwrap()
    }

    pub fn has(&self, flag: &str) -> bool {
        self.query.get(flag).is_some_and(|value| value == "true")
    }

    /// It only asks whether the server is alive.
    pub fn is_probe(&self) -> bool {
        self.query.get("limit").is_some_and(|limit| limit == "1")
    }

    fn read(stream: &TcpStream) -> Option<Self> {
        let mut lines = BufReader::new(stream).lines().map_while(Result::ok);
        let first = lines.next()?;
        let (method, rest) = first.split_once(' ')?;
        let (path, query) = rest.split(' ').next()?.split_once('?')?;
        let parameter = |pair: &str| {
            let (name, value) = pair.split_once('=')?;
            Some((
                name.to_owned(),
                value.replace("%3A", ":").replace("%3D", "="),
            ))
        };
        let header = |line: String| {
            let (name, value) = line.split_once(": ")?;
            Some((name.to_lowercase(), value.to_owned()))
        };
        Some(Self {
            method: method.to_owned(),
            path: path.to_owned(),
            query: query.split('&').filter_map(parameter).collect(),
            headers: lines.map_while(header).collect(),
        })
    }

    fn selects(&self, object: &Value) -> bool {
        let namespace = self
            .path
            .split_once("/namespaces/")
            .and_then(|(_, rest)| rest.split('/').next());
        let label = self
            .query
            .get("labelSelector")
            .and_then(|selector| selector.split_once('='));
        let metadata = &object["metadata"];
        resource_of(object) == self.resource()
            && namespace.is_none_or(|namespace| metadata["namespace"] == namespace)
            && label.is_none_or(|(key, value)| metadata["labels"][key] == value)
    }

    /// As the server would send it: an item of a list states no kind.
    fn view_of(&self, object: &Value) -> Value {
        if self
            .headers
            .get("accept")
            .is_some_and(|accept| accept.contains("PartialObjectMetadata"))
        {
            return json!({"kind": "PartialObjectMetadata", "metadata": object["metadata"]});
        }
        let mut view = object.clone();
        if !self.has("watch") {
            view.as_object_mut().unwrap().remove("kind");
        }
        view
    }
}

fn resource_of(object: &Value) -> String {
    format!("{}s", object["kind"].as_str().unwrap().to_lowercase())
}

#[derive(Default)]
pub struct State {
    /// Each change, whose index plus one is its resource version.
    history: Vec<(&'static str, Arc<Value>)>,
    objects: BTreeMap<String, Arc<Value>>,
    /// A watch from before this version has expired.
    compacted: usize,
    /// A stream ends when this changes.
    generation: usize,
    /// Connections are closed unanswered.
    pub is_down: bool,
    /// Connections stay open, and no new request is answered.
    pub is_frozen: bool,
    /// The status with which every watch is refused.
    pub watch_refusal: Option<u16>,
    /// The status with which each of these resources is refused. `*` stands for all.
    pub refusals: HashMap<&'static str, u16>,
    pub required_token: Option<&'static str>,
    /// The `Date` of each response.
    pub date: Option<&'static str>,
    /// By pod, each line with its timestamp.
    pub logs: HashMap<String, Vec<String>>,
    pub previous_logs: HashMap<String, Vec<String>>,
    pub requests: Vec<Request>,
}

impl State {
    pub fn apply(&mut self, mut object: Value) {
        object["metadata"]["resourceVersion"] = (self.history.len() + 1).to_string().into();
        let object = Arc::new(object);
        let before = self.objects.insert(key(&object), object.clone());
        self.history.push((
            if before.is_some() {
                "MODIFIED"
            } else {
                "ADDED"
            },
            object,
        ));
    }

    pub fn delete(&mut self, object: &Value) {
        let mut last = Value::clone(&self.objects.remove(&key(object)).unwrap());
        last["metadata"]["resourceVersion"] = (self.history.len() + 1).to_string().into();
        self.history.push(("DELETED", Arc::new(last)));
    }

    pub fn end_streams(&mut self) {
        self.generation += 1;
    }

    pub fn compact(&mut self) {
        self.compacted = self.history.len();
    }
}

fn key(object: &Value) -> String {
    let metadata = &object["metadata"];
    format!(
        "{} {} {}",
        resource_of(object),
        metadata["namespace"],
        metadata["name"]
    )
}

#[derive(Clone)]
pub struct Mock {
    pub address: SocketAddr,
    shared: Arc<(Mutex<State>, Condvar)>,
}

impl Mock {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mock = Self {
            address: listener.local_addr().unwrap(),
            shared: Arc::default(),
        };
        let server = mock.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let server = server.clone();
                thread::spawn(move || server.serve(stream));
            }
        });
        mock
    }

    /// No client sees the state between two steps of `change`.
    pub fn with<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let result = change(&mut self.state());
        self.shared.1.notify_all();
        result
    }

    pub fn apply(&self, object: Value) {
        self.with(|state| state.apply(object));
    }

    /// With one context, which is the current one.
    pub fn kubeconfig(&self, name: &str) -> Value {
        json!({
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": name,
            "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
            "clusters": [{"name": name, "cluster": {"server": format!("http://{}", self.address)}}],
            "users": [{"name": name, "user": {"token": "hunter2-of-the-kubeconfig"}}],
        })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.shared.0.lock().unwrap()
    }

    fn serve(&self, mut stream: TcpStream) -> io::Result<()> {
        stream.set_nodelay(true)?;
        let Some(request) = Request::read(&stream) else {
            return Ok(());
        };
        let mut state = self.state();
        state.requests.push(request.clone());
        while state.is_frozen {
            state = self.shared.1.wait(state).unwrap();
        }
        if state.is_down {
            return Ok(());
        }
        let status = status_for(&state, &request);
        let date = state
            .date
            .map(|date| format!("Date: {date}\r\n"))
            .unwrap_or_default();
        write!(
            stream,
            "HTTP/1.1 {status} Mock\r\n{date}Connection: close\r\n\r\n"
        )?;
        if status != 200 {
            return write!(
                stream,
                "{}",
                json!({"kind": "Status", "code": status, "message": "not now"})
            );
        }
        if request.resource() == "log" {
            self.serve_log(state, &request, stream)
        } else if request.has("watch") {
            self.serve_watch(state, &request, stream)
        } else {
            let page = page(&state, &request);
            drop(state);
            stream.write_all(page.to_string().as_bytes())
        }
    }

    fn serve_watch(
        &self,
        mut state: MutexGuard<State>,
        request: &Request,
        mut stream: TcpStream,
    ) -> io::Result<()> {
        let mut sent: usize = request.query["resourceVersion"].parse().unwrap();
        if sent < state.compacted {
            let status =
                json!({"kind": "Status", "code": 410, "message": "too old resource version"});
            return writeln!(stream, "{}", json!({"type": "ERROR", "object": status}));
        }
        let generation = state.generation;
        while state.generation == generation {
            for (change, object) in state.history[sent..]
                .iter()
                .filter(|(_, object)| request.selects(object))
            {
                let event = json!({"type": change, "object": request.view_of(object)});
                stream.write_all(format!("{event}\n").as_bytes())?;
            }
            sent = state.history.len();
            state = self.shared.1.wait(state).unwrap();
        }
        Ok(())
    }

    fn serve_log(
        &self,
        mut state: MutexGuard<State>,
        request: &Request,
        mut stream: TcpStream,
    ) -> io::Result<()> {
        let since = request
            .query
            .get("sinceTime")
            .map_or("", |time| time.trim_end_matches('Z'));
        let generation = state.generation;
        let mut sent = 0;
        while state.generation == generation {
            let lines = log_for(&state, request).unwrap();
            for line in lines[sent..].iter().filter(|line| line.as_str() >= since) {
                stream.write_all(format!("{line}\n").as_bytes())?;
            }
            sent = lines.len();
            if !request.has("follow") {
                break;
            }
            state = self.shared.1.wait(state).unwrap();
        }
        Ok(())
    }
}

fn status_for(state: &State, request: &Request) -> u16 {
    let is_authorized =
        |token| request.headers.get("authorization") == Some(&format!("Bearer {token}"));
    match state
        .refusals
        .get(request.resource())
        .or(state.refusals.get("*"))
    {
        _ if !state.required_token.is_none_or(is_authorized) => 401,
        Some(&status) => status,
        None if request.has("watch") => state.watch_refusal.unwrap_or(200),
        None if request.resource() == "log" && log_for(state, request).is_none() => 400,
        None => 200,
    }
}

fn log_for<'a>(state: &'a State, request: &Request) -> Option<&'a Vec<String>> {
    let logs = if request.has("previous") {
        &state.previous_logs
    } else {
        &state.logs
    };
    logs.get(request.path.rsplit('/').nth(1)?)
}

fn page(state: &State, request: &Request) -> Value {
    let skipped: usize = request
        .query
        .get("continue")
        .map_or(0, |token| token.parse().unwrap());
    let limit: usize = request.query["limit"].parse().unwrap();
    let mut selected = state
        .objects
        .range(format!("{} ", request.resource())..format!("{}!", request.resource()))
        .map(|(_, object)| object)
        .filter(|object| request.selects(object))
        .skip(skipped);
    let items: Vec<Value> = selected
        .by_ref()
        .take(limit)
        .map(|object| request.view_of(object))
        .collect();
    let next = selected.next().map(|_| (skipped + limit).to_string());
    json!({"metadata": {"resourceVersion": state.history.len().to_string(), "continue": next}, "items": items})
}
