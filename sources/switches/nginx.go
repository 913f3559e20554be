package switches

import (
	"context"
	"path/filepath"
	"regexp"
	"slices"

	"stormtop/metrics"
)

// mapKey matches the entries whose value is neither empty nor 0.
var mapKey = regexp.MustCompile(`(?m)^\s*(?:"([^"]+)"|([^"\s]+))[ \t]+(?:"[^"\n]+"|[^"\s0]\S*)\s*;`)

// nginx has no way to ask what it has loaded, so its map files stand for that.
type nginx struct {
	process
	header, file, resends, capped string
}

func (n *nginx) configure(context.Context) error {
	file, text, err := n.config("nginx", "-c", "/etc/nginx/nginx.conf", "listen")
	mapFile := func(name string) string {
		if path := firstMatch(`\bmap\s+\$http_`+n.header+`\s+\S+\s*\{\s*include\s+(\S*`+name+`\.map)\s*;`, text); path != "" {
			return under(filepath.Dir(file), path)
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
		var callers []string
		for _, m := range mapKey.FindAllStringSubmatch(text, -1) {
			callers = append(callers, m[1]+m[2])
		}
		everyone, kind := slices.Contains(callers, "default"), metrics.CallerCalls
		if i == 0 {
			all, kind = append(all, found(metrics.AllResends, n.file, file, everyone)), metrics.CallerResends
		}
		all = append(all, listing(kind, n.file, file, slices.DeleteFunc(callers, func(c string) bool { return c == "default" }))...)
	}
	return all, nil
}
