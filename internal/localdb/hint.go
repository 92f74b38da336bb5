package localdb

import (
	"fmt"
	"runtime"
)

func serverName(major int) string {
	if major == 0 {
		return "a PostgreSQL server"
	}
	return fmt.Sprintf("PostgreSQL %d, which made the local database,", major)
}

// installHint says how to install a major version, or any if it is zero.
func installHint(major int) string {
	version := func(prefix string) string {
		if major == 0 {
			return ""
		}
		return fmt.Sprint(prefix, major)
	}
	how := fmt.Sprintf("`apt install postgresql%s` or `dnf install postgresql%s-server`", version("-"), version(""))
	switch runtime.GOOS {
	case "darwin":
		how = fmt.Sprintf("`brew install postgresql%s`", version("@"))
	case "windows":
		how = "the installer from postgresql.org"
	}
	return fmt.Sprintf("install it with %s, or set %s to the directory that has its initdb", how, binVariable)
}
