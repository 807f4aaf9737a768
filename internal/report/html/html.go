// Package html writes a report as one page that needs no network and no other file.
package html

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"net/url"
	"path"
	"strings"
	"time"
	"unicode"

	"github.com/aftermath-e2e/aftermath/internal/report"
)

var (
	//go:embed *.tmpl
	templates embed.FS
	//go:embed page.css
	style string
	//go:embed page.js
	script string
)

// Write writes report.html.
func Write(w io.Writer, r *report.Report) error {
	parsed, err := template.New("page.html.tmpl").Funcs(template.FuncMap{
		"style":       func() template.CSS { return template.CSS(style) },
		"script":      func() template.JS { return template.JS(visible(script)) },
		"policy":      policy,
		"duration":    duration,
		"sentence":    report.Capitalised,
		"label":       label,
		"evidenceURL": evidenceURL,
		"isWebLink":   isWebLink,
		"base":        path.Base,
		"join":        strings.Join,
	}).ParseFS(templates, "*.tmpl")
	if err != nil {
		return err
	}
	var out strings.Builder
	if err := parsed.Execute(&out, newPage(r)); err != nil {
		return err
	}
	_, err = io.WriteString(w, visible(out.String()))
	return err
}

// policy lets the page run its own script and load nothing, should escaping ever fail.
func policy() string {
	hash := sha256.Sum256([]byte(visible(script)))
	return "default-src 'none'; base-uri 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-" +
		base64.StdEncoding.EncodeToString(hash[:]) + "'"
}

// visible replaces invalid UTF-8, and the characters that would hide or reorder
// text. Carriage returns go, as they do when a browser hashes the script.
func visible(text string) string {
	const controlPictures = 0x2400
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t':
			return r
		case r == '\r':
			return -1
		case r < ' ':
			return controlPictures + r
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

func duration(seconds float64) string {
	if seconds < 60 {
		return fmt.Sprintf("%.1f s", seconds)
	}
	whole := time.Duration(seconds * float64(time.Second)).Round(time.Second)
	return fmt.Sprintf("%d min %d s", whole/time.Minute, whole%time.Minute/time.Second)
}

func label(status report.Status) string { return strings.ReplaceAll(string(status), "-", " ") }

// evidenceURL is always relative, whatever the file is called.
func evidenceURL(file string) string { return (&url.URL{Path: "./" + file}).EscapedPath() }

func isWebLink(link string) bool {
	return strings.HasPrefix(link, "https://") || strings.HasPrefix(link, "http://")
}
