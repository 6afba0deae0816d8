"""Ways in which a secret is written, with `@@` in its place, and texts that hold none. All are made up."""

NAMED = [
    # Assignments, in many languages.
    *('password => "@@"', 'password := "@@"', "'password'=>'@@',", 'token == "@@"', 'secret: str = "@@"'),
    *("DB_PASS=@@", "SECRET_KEY_BASE=@@", "STRIPE_KEY=@@", "DB_PASSWORD_PROD=@@", "password2: @@"),
    *("OPENAI_API_KEY_PROD=@@", "GITHUB_PAT=@@", "GITHUB_TOKEN_ACME=@@", "PGPASSWORD=@@ ./migrate"),
    *("os.environ['API_KEY'] = '@@'", 'ENV["SECRET"] ||= "@@"', "$config['db']['pass'] = '@@';"),
    *("process.env.API_TOKEN = `@@`", 'const apiKey: string = "@@";', 'var token string = "@@"'),
    *('password = b"@@"', 'SECRET = """@@"""', "spring.datasource.password=@@", "$env:API_KEY = '@@'"),
    *("serviceRoleKey: @@", "dbPass=@@", "pin: @@", "cvv=@@", "CREDENTİAL=@@", "API_KEY ?= @@"),
    *("//registry.example/:_authToken=@@", "${DB_PASSWORD:-@@}", "Passwort: @@", "密码：@@", "пароль: @@"),
    *("Server=db;User Id=sa;Password=@@;Encrypt=true", "host=db password=@@ dbname=app"),
    *("user[password]=@@&user[remember]=1", "user%5Bpassword%5D=@@", "/a?sig = @@", "/v1?key=@@&page=2"),
    *("password:\n  @@", "password: |\r\n  @@", "password:\ntoken: @@", "PASSWORD=\nAPI_KEY=@@"),
    *("**API key:** `@@`", "Secret Access Key: @@", "Password for user bob: @@", "password: “@@”"),
    *('log: {"msg":"a\\npin=@@\\nb"', 'x {\\"token\\":\\"@@\\"}', 'cut off {"apiKey": "@@", "n'),
    # Headers and addresses.
    *("Authorization: ApiKey @@", "Authorization: Bearer @@", "> authorization: SSWS @@", "X-Auth: @@"),
    *("curl -H 'Authorization: Token @@' url", 'curl -H "X-Api-Key: @@" url', "PRIVATE-TOKEN: @@"),
    *("postgres://u:@@@db/x", "mysql://u@server:@@@db/x", "redis://:@@@db:6379", "u:@@@tcp(db:3306)/x"),
    *("https://@@:x-oauth-basic@host/a.git", "https://@@:@host", "https://x-access-token:@@@host.example/a"),
    # Commands and SQL.
    *("run --password @@ -v", "run --api-key '@@'", "run --pass @@", "run --db-password=@@"),
    *("curl -u bob:@@ url", "curl --user 'bob:@@' url", "curl -u @@: url", 'curl -u "@@:" url'),
    *("mysql -p@@", "mysqldump -u root -p'@@' shop", "sshpass -p @@ ssh h", "redis-cli -h h -a @@ ping"),
    *(
        "docker login -u bob -p @@ registry",
        "CREATE ROLE app PASSWORD '@@';",
        "ALTER USER a IDENTIFIED BY '@@'",
    ),
    *("machine h login bob password @@", "requirepass @@", "ENV API_KEY @@", "| password | @@ |"),
    *("aws configure set aws_secret_access_key @@", "My password is @@.", "I set the API key to @@ today"),
    *("echo '@@' | docker login --password-stdin", 'get(url, auth=("bob", "@@"))', 'client.setApiKey("@@");'),
    *('Content-Disposition: form-data; name="password"\r\n\r\n@@\r\n--b', "Incorrect API key provided: @@."),
    # Tables.
    *("id,password,role\n1,@@,admin", 'user;api_key\r\n"a";"@@"', "name\ttoken\nci\t@@\n"),
    *(" id | password \n----+----\n  1 | @@\n(1 row)", "| Secret | Use |\n|---|---|\n| `@@` | CI |"),
    "INSERT INTO users (id, at, password) VALUES (1, now(), '@@');",
    # A name and a value side by side.
    *("<password>@@</password>", '<a:apiKey id="1">@@</a:apiKey>', '<add key="password" value="@@"/>'),
    *('[["x-api-key","@@"]]', 'sent [["x-api-key","@@"]]', "set('X-Api-Key', '@@')"),
    *("set(`X-Api-Key`, `@@`) then go('on')", "- name: DB_PASSWORD\n  value: @@", 'getenv("API_KEY", "@@")'),
]
TABLES = ['{"columns":["id","password"],"rows":[[1,"@@"]]}', '[["id","name","pin"],[1,"a","@@"]]']
JSON = [
    *('{"Name":"DB_PASSWORD","Value":"@@"}', '{"name":"Authorization","value":"@@"}', '["--password","@@"]'),
    *('{"questionId":"password","value":"@@"}', '{"Name":"/prod/db/password","Type":"Secure","Value":"@@"}'),
    *('{"ParameterKey":"DbPassword","ParameterValue":"@@"}', '{"value":"@@","name":"DB_PASSWORD"}'),
    *('{"serviceRoleKey":"@@"}', '{"dbPass":"@@"}', '{"pin":"@@"}', '{"cvv":"@@"}', '{"secrets":["@@"]}'),
    *('["psql","--db-password","@@","-v"]', '["mysql","-u","root","-p@@"]', '["curl","-u","bob:@@"]'),
]
HARMLESS = [
    "A risk-assessment-checklist, the basic understanding, and the bearer of bad news.",
    "Order INV-2291 at 12:30, react@18.2.0, @maya, 745647fb-adac-5a55-9cd5-c15e9bdc1787",
    "max_tokens=100 in https://shop.example:8080/a@b",
    '["reset-password","u_7"]',
    '{"required":["password","email"]}',
    "login --password --verbose <password> and a bypass: no, metadata:a/b,c",
    "call_Zx81LmQp0RtYv3NcB7aKd92H toolu_01A09q90qw90lq917835lq9XbZ msg_01XFDUDYJgAACzvnptvVoYEL",
    "chatcmpl-9Zx81LmQp0RtYv3NcB7aKd92HsWe and request id: 9Zx81LmQp0RtYv3NcB7aKd92HsWe",
    "claude-sonnet-4-5-20250929, meta-llama/Meta-Llama-3.1-405B-Instruct-FP8, Qwen/Qwen2.5-Coder-32B",
    "commit 9fceb02d0ae598e95dc970b74767f19372d61af8 and trace_id=4bf92f3577b34da6a3ce929d0e0e4736",
    "image@sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855",
    "/var/lib/docker/overlay2/e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855/diff",
    "src/components/UserProfileSettingsV2/useOAuth2CallbackHandler.test.tsx PWD=/srv/app",
    "AbstractSingletonProxyFactoryBean TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256 convertUTF8ToBase64URLString",
    "pod api-gateway-7d9f8b6c5d-x2x4z in 01ARZ3NDEKTSV4RRFFQ69G5FAV, git@github.com:a/b.git, logo@2x.png",
    "2026-08-03 09:15:02.123 +0200, 1785748502123, 03.08.2026 09:15, 10.120.130.140, v1.22.333.4444",
    "Order 112-1234567-1234567, order 4111111111111111, ORD-0012345, 1 234 567.89, ISBN 978-3-16-148410-0",
    "My door code is 48213. The password is wrong, so reset the password to continue.",
    "api_key = os.environ['API_KEY']\ntoken = get_token(user)\nconnect(password=db_password, pin=self.pin)",
    "def login(password: str, token: Optional[str] = None):\n    if not token:\n        return None",
    "password: ${DB_PASSWORD}\ntoken: {{ vault_token }}\nAPI_KEY=<your key>\nAuthorization: Bearer $TOKEN",
    "token_count=12 primary_key=id PASSWORD_MIN_LENGTH=12 secretName: db-creds TOKEN_URL=https://a.example/t",
    "cat: /etc/passwd: Permission denied. Password: must be longer. docker run -u 1000:1000 app",
    "mysql -p shop",
    "listen address: 0.0.0.0:8080, pass: 12, fail: 0, mkdir -p build",
]
