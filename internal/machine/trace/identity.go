package trace

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	subcommand  = regexp.MustCompile(`^[a-z]+(-[a-z]+)*$`)
	interpreter = regexp.MustCompile(`^((a|ba|da|k|z)?sh|busybox|node|perl|python[\d.]*|ruby)$`)
)

// Identity tells a helper from the commands that only name it, such as
// "ctr task kill signer" and "signer stop".
type Identity struct {
	// Program is the name of the program that runs.
	Program string `json:"program"`
	// Naming is the argument that the pattern matches, without its folders. It
	// is the program itself, or for example the script that an interpreter runs.
	Naming string `json:"naming"`
	// Subcommand is the argument after that, if it is a plain word.
	Subcommand string `json:"subcommand,omitempty"`
}

// Identify gives the identity of a command line that the pattern matches.
func Identify(pattern *regexp.Regexp, args []string) (identity Identity, matches bool) {
	index := -1
	for _, match := range pattern.FindAllStringIndex(strings.Join(args, " "), -1) {
		at, inName := argumentAt(args, match[0], match[1])
		// In /opt/signer/run.sh a folder matches: a later match may say more.
		if inName {
			index = at
			break
		}
		if index < 0 {
			index = at
		}
	}
	if index < 0 {
		return Identity{}, false
	}
	identity = Identity{Program: Program(args), Naming: Program(args[index:])}
	if index+1 < len(args) && subcommand.MatchString(args[index+1]) {
		identity.Subcommand = args[index+1]
	}
	return identity, true
}

// argumentAt finds the argument in which a match begins, and says whether the
// match reaches the last element of its path.
func argumentAt(args []string, from, to int) (index int, inName bool) {
	start := 0
	for i, arg := range args {
		if from <= start+len(arg) {
			return i, to > start+strings.LastIndex(arg, "/")+1
		}
		start += len(arg) + 1
	}
	return -1, false
}

// Is reports whether a command line is the helper's own.
func (i Identity) Is(pattern *regexp.Regexp, args []string) bool {
	other, matches := Identify(pattern, args)
	return matches && other == i
}

func (i Identity) String() string {
	return strings.TrimSpace(strings.Join(slices.Compact([]string{i.Program, i.Naming, i.Subcommand}), " "))
}

// Script names the file that an interpreter runs. It is empty for other programs.
func Script(args []string) string {
	if !interpreter.MatchString(Program(args)) {
		return ""
	}
	for i, arg := range args[1:] {
		if arg == "-c" || arg == "-e" && !strings.HasSuffix(path.Base(args[0]), "sh") {
			break
		}
		if !strings.HasPrefix(arg, "-") {
			return Program(args[1+i:])
		}
	}
	return ""
}
