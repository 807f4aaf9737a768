package redact

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

const (
	mark = "[redacted]"

	// sureName ends a name whose value is secret. "secret" is also a word in
	// Kubernetes's messages, so a colon after that counts only where it is a key.
	sureName = `(?:token|passw(?:or)?d|passphrase|_pass|_pwd|(?-i:\bPwd)|secret_key_base|(?:token|client)[-_]?secret|(?:api|access|secret|private|certificate)[-_]?key|key-data)(?:_\d+)?`
	anyName  = `(?:secret|\bpass|` + sureName + `)`
	quote    = `\\?["']`

	// Each of these comes before a secret value.
	flag     = `(?:^|[\s\x00"'\[])--?[\w-]*` + anyName + `(?:[ \t\x00]+|` + quote + `(?:,\s*| )|["']?\r?\n\s*- )`
	variable = ` ?` + anyName + `(?:` + quote + `)?(?:[ \t]*:?=|(?:\s+|,\s*")value"?:)[ \t]*`
	key      = `(?:` + sureName + `|` + anyName + quote + `|_secret|(?-i:[a-z]Secret)|(?m:^)[ \t-]*[\w-]*secret):[ \t]*`
)

// valueAfter matches lead and a value in escaped, double, single or no quotes.
// The value does not start with a character of the class notFirst.
func valueAfter(lead, notFirst string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)(` + lead + `)(?:` +
		`(\\")[^"\\\n` + notFirst + `](?:[^"\\\n]|\\\\\\.|\\[^"\n])*|` +
		`(")(?:[^"\\\n,\]}` + notFirst + `]|\\.)(?:[^"\\\n]|\\.)*|` +
		`(\$?')[^'\n` + notFirst + `][^'\n]*|` +
		`[^\s"'\\,=|>\[{` + notFirst + `](?:,*[^\s\x00"'\\,]|\\[^\s"n])*)`)
}

// byShape matches secrets that look like one.
var byShape = []*regexp.Regexp{
	// A key that was cut off has no end line, so its body is matched by its alphabet.
	regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:(?s:.*?)-----END [A-Z ]*-----|[A-Za-z0-9+/=\s\\]*)`),
	regexp.MustCompile(`(?:[A-Za-z0-9+/=]+\s+)*-----END [A-Z ]*PRIVATE KEY[A-Z ]*-----`),
	// PEM in base64, as kubeconfigs and Secrets hold it.
	regexp.MustCompile(`LS0tLS1CRUdJTi[A-Za-z0-9+/=]*`),
	regexp.MustCompile(`\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*`),
	// A bootstrap token. Its first half is a public ID.
	regexp.MustCompile(`\b([a-z0-9]{6}\.)[a-z0-9]{16}\b`),
	regexp.MustCompile(`(://[^/\s:@"]*:)[^/\s"]+(?P<after>@)`),
}

// byName matches secrets that follow one of the hints. These patterns are slow,
// so they see only the lines with a hint, and the line after each.
var byName = []*regexp.Regexp{
	regexp.MustCompile(`(?i)\b(bearer )[\w.~+/=-]{8,}|(authorization\W{1,8}(?:basic|bearer|token) +)[\w.~+/=-]+`),
	regexp.MustCompile(`(curl\b.*?\s(?:-u ?|--user[ =])[^\s:]*:)[^\s"'\\]+`),
	valueAfter(flag, `\-`),
	valueAfter(variable+"|"+key, ""),
}

var (
	hints = []string{"token", "pass", "pwd", "secret", "key", "bearer", "authorization", "curl"}
	// harmless is a switch, or the name of a Secret as controllers log it.
	harmless   = regexp.MustCompile(`^ Secret="|^ ?[^\s:=]*[:=][ \t]*(?:true|false|null)\W*$`)
	jsonScalar = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*`)
	secretName = regexp.MustCompile(`(?i)^(?:[\w.-]*` + anyName + `|auth|(?:proxy-)?authorization)$`)
	// secretArgument is NAME=VALUE as one entry of a list, where a space does not end the value.
	secretArgument = regexp.MustCompile(`(?is)^([\w.-]*` + anyName + `=)[^"'].* .*`)
)

// Bytes replaces what looks like a private key, a token or a password. JSON stays JSON.
func Bytes(content []byte) []byte {
	if json.Valid(content) && bytes.ContainsRune(content, '"') {
		return inJSON(content)
	}
	var out, hinted []byte
	for line := range bytes.Lines(replace(content, byShape)) {
		lower := strings.ToLower(string(line))
		switch {
		case slices.ContainsFunc(hints, func(hint string) bool { return strings.Contains(lower, hint) }):
			hinted = append(hinted, line...)
		case hinted != nil:
			out, hinted = append(out, replace(append(hinted, line...), byName)...), nil
		default:
			out = append(out, line...)
		}
	}
	return append(out, replace(hinted, byName)...)
}

// replace hides what the patterns match, but for their groups: up to four before
// the secret, or one before it and one named "after".
func replace(content []byte, secrets []*regexp.Regexp) []byte {
	for _, secret := range secrets {
		template := "${1}${2}${3}${4}" + mark
		if secret.SubexpIndex("after") > 0 {
			template = "${1}" + mark + "${after}"
		}
		content = secret.ReplaceAllFunc(content, func(match []byte) []byte {
			if harmless.Match(match) {
				return match
			}
			return secret.ReplaceAll(match, []byte(template))
		})
	}
	return content
}

// inJSON redacts each string by itself, and the whole of a value that the
// strings before it name as secret.
func inJSON(content []byte) []byte {
	var out []byte
	var previous, beforePrevious string
	end, inKey := 0, false
	for _, span := range jsonScalar.FindAllIndex(content, -1) {
		gap, scalar := content[end:span[0]], content[span[0]:span[1]]
		text := string(scalar)
		_ = json.Unmarshal(scalar, &text) // A number stays as it is written.
		var hide bool
		switch string(bytes.Join(bytes.Fields(gap), nil)) {
		case ":", ":[":
			hide = secretName.MatchString(previous) || previous == "value" && secretName.MatchString(beforePrevious)
		case ",":
			hide = inKey || strings.HasPrefix(previous, "-") && secretName.MatchString(previous) && !strings.HasPrefix(text, "--") ||
				(previous == "-u" || previous == "--user") && strings.Contains(text, ":")
		}
		// A private key may be a list of lines.
		inKey = (inKey && hide || strings.HasSuffix(text, "PRIVATE KEY-----")) && !strings.Contains(text, "-----END")
		safe := mark
		if !hide || text == "" {
			safe = string(Bytes([]byte(text)))
		}
		if bytes.ContainsAny(gap, "[,") && previous != "-c" {
			safe = secretArgument.ReplaceAllString(safe, "${1}"+mark)
		}
		if safe != text {
			scalar, _ = json.Marshal(safe)
		}
		out = append(append(out, gap...), scalar...)
		end, previous, beforePrevious = span[1], text, previous
	}
	return append(out, content[end:]...)
}
