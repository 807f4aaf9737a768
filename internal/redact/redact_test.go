package redact

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	. "github.com/onsi/gomega"
)

func TestSecretsAreRemoved(t *testing.T) {
	const secret = "0123456789abcdef"
	for _, text := range []string{
		"-----BEGIN EC PRIVATE KEY-----\n" + secret + "\n-----END EC PRIVATE KEY-----",
		"-----BEGIN PRIVATE KEY-----\n" + secret,
		secret + "\nAAAA\n-----END RSA PRIVATE KEY-----",
		"tls.key: LS0tLS1CRUdJTi" + secret,
		"kubeadm join --token abcdef." + secret,
		"Using token abcdef." + secret,
		"join --certificate-key " + secret,
		"Authorization: Bearer " + secret,
		"eyJhbGciOiJSUzI1NiJ9.eyJzdWIiOiJ4In0." + secret,
		`{"password": "` + secret + `"}`,
		"AWS_SECRET_ACCESS_KEY=" + secret,
		"https://user:" + secret + "@example.com/",
		"redis://:p@" + secret + "@example.com/",
		"DB_PASSWORD_2=" + secret,
		"SECRET_KEY_BASE=" + secret,
		"Server=db;Pwd=" + secret,
		"DB_PASSWORD='!two words " + secret + "' ./start.sh",
		`DB_PASSWORD="a\"b ` + secret + `"`,
		`msg="ran DB_PASSWORD=\"a ` + secret + `\""`,
		"password = " + secret,
		"DB_PASSWORD=$'a " + secret + "'",
		"PASS=" + secret,
		"password=a,b\\c&" + secret,
		"export MY_SECRET=" + secret,
		`run mySecret="` + secret + `"`,
		"got MY_SECRET: " + secret,
		"data:\n  secret: " + secret,
		"Authorization: Basic " + secret + "==",
		"map[Authorization:[Basic " + secret + "]]",
		"curl -sS -u admin:" + secret + " localhost",
		"login --password '$a " + secret + "'",
		"login\x00--secret\x00" + secret,
		`ran ["login" "--token" "` + secret + `"]`,
		`ran ['login', '--api-key', '` + secret + `']`,
		"args:\n- --token\n- " + secret,
		"env:\n- name: DB_PASSWORD\n  value: " + secret,
		`{"args":["--token","` + secret + `"]}` + "\n{}",
	} {
		got := Text(text)
		NewWithT(t).Expect(got).To(And(Not(ContainSubstring(secret)), ContainSubstring(mark)), text)

		encoded, err := json.Marshal(map[string]string{"output": text})
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		var decoded map[string]string
		NewWithT(t).Expect(json.Unmarshal(Bytes(encoded), &decoded)).To(Succeed(), text)
		NewWithT(t).Expect(Text(decoded["output"])).To(Equal(got))
		NewWithT(t).Expect(decoded["output"]).NotTo(ContainSubstring(secret))
	}
}

func TestOnlyTheSecretIsRemoved(t *testing.T) {
	for text, want := range map[string]string{
		`A_PASSWORD='a b' B_TOKEN="c" run --token d --v 2`:                        `A_PASSWORD='*' B_TOKEN="*" run --token * --v 2`,
		"https://me:a@example.com/x":                                              "https://me:*@example.com/x",
		"[\n  \"--token\",\n  \"a b\",\n  \"--v\"\n]":                             "[\n  \"--token\",\n  \"*\",\n  \"--v\"\n]",
		`["curl", "-u", "me:a", "--no-token", "--v"]`:                             `["curl", "-u", "*", "--no-token", "--v"]`,
		`["env", "DB_PASSWORD=a b", "run", "--token=c d", "--v=2"]`:               `["env", "DB_PASSWORD=*", "run", "--token=*", "--v=2"]`,
		`["sh", "-c", "DB_PASSWORD=a run"]`:                                       `["sh", "-c", "DB_PASSWORD=* run"]`,
		`["password=", "x", "token", "y"]`:                                        `["password=", "x", "token", "y"]`,
		`{"password": 1234, "useToken": false, "token": ""}`:                      `{"password": "*", "useToken": false, "token": ""}`,
		`{"secret": {"secretName": "a"}, "pid": 7}`:                               `{"secret": {"secretName": "a"}, "pid": 7}`,
		`[{"name": "MY_SECRET", "value": "a"}, {"value": "b"}]`:                   `[{"name": "MY_SECRET", "value": "*"}, {"value": "b"}]`,
		`{"Authorization": ["Basic YTpi"]}`:                                       `{"Authorization": ["*"]}`,
		`["-----BEGIN PRIVATE KEY-----", "AA", "-----END PRIVATE KEY-----", "b"]`: `["*", "*", "*", "b"]`,
	} {
		NewWithT(t).Expect(string(Bytes([]byte(text)))).To(Equal(strings.ReplaceAll(want, "*", mark)))
	}
}

func TestOrdinaryTextIsKept(t *testing.T) {
	for _, text := range []string{
		"etcd (pid 74) --data-dir=/tmp/k8s_test_framework_1043519578 --key-file=/tmp/a.key",
		"/var/lib/kubelet/pods/1/volumes/kubernetes.io~secret/token",
		`"automountServiceAccountToken":`,
		"open /var/run/secrets/kubernetes.io/serviceaccount/ca.crt: no such file",
		"rmdir /var/lib/kubelet/pods/1/volumes/kubernetes.io~secret: device or resource busy",
		"Secret name is not owned",
		"failed to get secret: not found",
		`"Reconciled" Cluster="ns/a" Secret="ns/a-ca"`,
		"basic authentication failed",
		"--- PASS: TestBypass bypass=1",
		"--token-file=/etc/token --token-ttl 1h --skip-token --v=2 secretName: mine",
		"automountServiceAccountToken: false",
		"größe\tok",
	} {
		NewWithT(t).Expect(Line(text)).To(Equal(text))
	}
}

func FuzzLine(f *testing.F) {
	f.Add("a\x1b[2J\xff\n\u202e" + strings.Repeat("x", 2*maxLine))
	f.Fuzz(func(t *testing.T, text string) {
		line := Line(text)
		control := strings.ContainsFunc(line, func(r rune) bool { return r != '\t' && !unicode.IsGraphic(r) })
		if control || !utf8.ValidString(line) || len(line) > maxLine+20 {
			t.Errorf("Line(%q) = %q", text, line)
		}
	})
}
