package config

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
)

var (
	residueKinds     = append(residue.AllKinds(), residue.Object, residue.Output, residue.Outcome, residue.Handle)
	launcherPrograms = []string{"etcd", "kube-apiserver"}
	// Names end up in folder names, in focus patterns and in rerun commands.
	subjectName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,62}$`)
)

func (c checker) launchers(launchers []Launcher) {
	names := map[string]string{}
	for i := range launchers {
		launcher, key := &launchers[i], element("launchers", i)
		c.name(key, cmp.Or(launcher.Name, launcher.Builtin), names)
		c.variables(child(key, "env"), launcher.Env)
		c.commands(key, &launcher.Files, launcher.commands())
		if launcher.Builtin != "" {
			c.builtinAlone(key, "files", "command", "stop", "programs", "readyLine", "failures", "allow")
			continue
		}
		c.require(key, "name", "command")
		if len(launcher.Stop) == 0 {
			c.require(key, "readyLine")
		}
		for j, program := range launcher.Programs {
			checkChoice(c, element(child(key, "programs"), j), "program", program, launcherPrograms)
		}
		c.allow(key, launcher.Allow)
		failures := map[string]string{}
		for j, failure := range launcher.Failures {
			c.name(element(child(key, "failures"), j), failure.Name, failures)
		}
	}
}

func (c checker) bootstraps(bootstraps []Bootstrap) {
	names := map[string]string{}
	for i := range bootstraps {
		bootstrap, key := &bootstraps[i], element("bootstraps", i)
		c.name(key, cmp.Or(bootstrap.Name, bootstrap.Builtin), names)
		c.variables(child(key, "env"), bootstrap.Env)
		c.commands(key, &bootstrap.Files, bootstrap.commands())
		c.maxPoints(key, bootstrap.MaxPoints)
		if bootstrap.Builtin != "" {
			c.builtinAlone(key, "files", "command", "stageLine", "recover", "ready", "state", "errorLine", "keep", "helper", "allow", "kubeadm")
			continue
		}
		c.require(key, "name", "command")
		c.allow(key, bootstrap.Allow)
		if !bootstrap.StageLine.IsZero() && bootstrap.StageLine.NumSubexp() == 0 {
			c.reject(child(key, "stageLine"), `the pattern needs a group for the stage's name, like ^stage (\S+)`)
		}
		for j, kept := range bootstrap.Keep {
			if !path.IsAbs(kept) {
				c.reject(element(child(key, "keep"), j), "%.80q must be an absolute path on the machine", kept)
			}
		}
	}
}

func (c checker) addons(addons []Addon) {
	names := map[string]string{}
	for i := range addons {
		addon, key := &addons[i], element("addons", i)
		c.name(key, cmp.Or(addon.Name, addon.Builtin), names)
		c.variables(child(key, "env"), addon.Env)
		if _, set := addon.Env["KUBECONFIG"]; set {
			c.reject(child(child(key, "env"), "KUBECONFIG"), "the suite sets this, to a cluster that it makes for the add-on; remove it")
		}
		c.commands(key, &addon.Files, addon.commands())
		c.maxPoints(key, addon.MaxPoints)
		if addon.Builtin != "" {
			c.builtinAlone(key, "files", "images", "setup", "install", "create", "ready", "delete", "uninstall", "controller", "allow")
			continue
		}
		c.require(key, "name", "install", "uninstall")
		c.allow(key, addon.Allow)
		for j := range addon.Images {
			c.file(element(child(key, "images"), j), &addon.Images[j])
		}
		if addon.Controller != nil {
			c.selector(child(child(key, "controller"), "selector"), addon.Controller.Selector)
		}
	}
}

func (c checker) pods(pods []Pod) {
	names := map[string]string{}
	for i := range pods {
		pod, key := &pods[i], element("pods", i)
		c.name(key, cmp.Or(pod.Name, pod.Builtin), names)
		c.maxPoints(key, pod.MaxPoints)
		if pod.Builtin != "" {
			c.builtinAlone(key, "manifest", "images", "files", "setup", "check", "allow")
			continue
		}
		c.require(key, "name", "manifest")
		c.file(child(key, "manifest"), &pod.Manifest)
		for j := range pod.Images {
			c.file(element(child(key, "images"), j), &pod.Images[j])
		}
		c.commands(key, &pod.Files, onlySet([]subjectCommand{{"setup", pod.Setup}}))
		c.command(child(key, "check"), pod.Check)
		c.allow(key, pod.Allow)
	}
}

func (c checker) maxPoints(key string, value int) {
	if c.has(child(key, "maxPoints")) && value < 1 {
		c.reject(child(key, "maxPoints"), "it must be at least 1, or no crash would be tried")
	}
}

// name checks the name of a list's entry. Taken maps the names so far to their entries.
func (c checker) name(key, name string, taken map[string]string) {
	if name == "" {
		return
	}
	if first, ok := taken[name]; ok {
		c.reject(key, "the name %.80q is already used by %s", name, first)
		return
	}
	taken[name] = key
	if !subjectName.MatchString(name) {
		c.rejectInFile(key, "the name %.80q must be at most 63 letters, digits, dots, dashes and underscores, and start with a letter or digit", name)
	}
}

func (c checker) builtinAlone(key string, others ...string) {
	for _, other := range others {
		if c.has(child(key, other)) {
			c.reject(child(key, other), "a built-in subject takes no key that describes it; remove this one, or \"builtin\"")
		}
	}
}

// subjectCommand is one of a subject's commands, with its key.
type subjectCommand struct {
	key  string
	args []string
}

// commands lists those that are set, in the order in which they run.
func (l *Launcher) commands() []subjectCommand {
	return onlySet([]subjectCommand{{"setup", l.Setup}, {"command", l.Command}, {"stop", l.Stop}})
}

func (b *Bootstrap) commands() []subjectCommand {
	return onlySet([]subjectCommand{{"setup", b.Setup}, {"command", b.Command}, {"recover", b.Recover}, {"ready", b.Ready}, {"state", b.State}})
}

func (a *Addon) commands() []subjectCommand {
	return onlySet([]subjectCommand{
		{"setup", a.Setup}, {"install", a.Install}, {"create", a.Create}, {"ready", a.Ready}, {"delete", a.Delete}, {"uninstall", a.Uninstall},
	})
}

func onlySet(commands []subjectCommand) []subjectCommand {
	return slices.DeleteFunc(commands, func(command subjectCommand) bool { return len(command.args) == 0 })
}

// commands checks a subject's folder, and that its first command's program is
// there. That may make a later one's, whose absence is therefore only a warning.
func (c checker) commands(key string, files *string, commands []subjectCommand) {
	known := c.folder(child(key, "files"), files) || *files == ""
	for i, command := range commands {
		c.command(child(key, command.key), command.args)
		if mistake := missingProgram(*files, command.args); known && i == 0 && mistake != "" && strings.HasPrefix(command.args[0], "./") {
			c.reject(child(key, command.key), "%s", mistake)
		}
	}
}

// missingProgram says what is wrong if a command names a program in files that is not there.
func missingProgram(files string, command []string) string {
	if len(command) == 0 || !strings.Contains(command[0], "/") || path.IsAbs(command[0]) {
		return ""
	}
	if files == "" {
		return fmt.Sprintf("%.80q is not on the machine; set \"files\" to the folder that holds it", command[0])
	}
	if _, err := os.Lstat(filepath.Join(files, command[0])); err != nil {
		return fmt.Sprintf("%.80q is not in %s; put it there, and give one argument in each entry of the list", command[0], files)
	}
	return ""
}

func (c checker) allow(key string, rules []Allow) {
	for i, rule := range rules {
		checkChoice(c, child(element(child(key, "allow"), i), "kind"), "kind", rule.Kind, residueKinds)
	}
}
