package switches

import (
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"stormtop/metrics"
)

// mapEntry matches a key, quoted or not, and its value.
var mapEntry = regexp.MustCompile(`(?:^|[\s;])["']?((?:[^"'\s;][^"';\n]*?)?[^"'\s;])["']?[ \t]+("[^"\n]*"|'[^'\n]*'|[^"'\s;]+)\s*;`)

// nginx has no way to ask what it has loaded, so its map files stand for that.
type nginx struct {
	process
	header, file, resends, capped string
}

func (n *nginx) configure(context.Context) error {
	file, text, err := n.config("nginx", "-c", "/etc/nginx/nginx.conf", "listen")
	mapFile := func(name string) string {
		m := regexp.MustCompile(`\bmap\s+\$http_` + n.header + `\s+(\$\w+)\s*\{\s*include\s+(\S*` + name + `\.map)\s*;`).FindStringSubmatch(text)
		if m != nil && strings.Count(text, m[1]) > 1 && strings.Contains(text, "429") { // a map that nothing uses refuses nobody
			return under(filepath.Dir(file), m[2])
		}
		return ""
	}
	n.file, n.resends, n.capped = file, mapFile("resends"), mapFile("capped")
	return err
}

func (n *nginx) read(context.Context) (all []metrics.Switch, err error) {
	for i, file := range []string{n.resends, n.capped} {
		if file == "" {
			continue
		}
		text, err := readFile(file)
		if err != nil {
			return nil, err
		}
		kind, everyone := metrics.CallerCalls, []metrics.Switch(nil)
		if i == 0 {
			kind, everyone = metrics.CallerResends, []metrics.Switch{found(metrics.AllResends, n.file, file, false)}
		}
		listed := listing(kind, n.file, file, nil)
		for _, m := range mapEntry.FindAllStringSubmatch(text, -1) {
			value := strings.Trim(m[2], `"'`)
			s := found(kind, n.file, file, value != "" && value != "0")
			switch s.Caller = m[1]; {
			case s.Caller != "default":
				listed = append(listed, s)
			case s.Value == 0: // a command would have to replace it, and could not put it back
				everyone = nil
			case everyone != nil:
				everyone[0].Value = 1
			}
		}
		all = slices.Concat(all, everyone, listed)
	}
	return all, nil
}
