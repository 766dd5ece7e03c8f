#!/usr/bin/env bash
# Usage: night.sh YYYY-MM-DD [--sandbox]
set -euo pipefail
cd "$(dirname "$0")"

tbuild -f stage.tpt -u "Day = '$1'" "${@:2}"
bteq "${@:2}" <dimension.btq
bteq "${@:2}" <<'END'
.OS rm -f control.txt
.EXPORT REPORT FILE = control.txt
SELECT night (FORMAT 'YYYY-MM-DD', TITLE 'Day'), customers (FORMAT 'Z(8)9', TITLE 'Customers'),
  versions (FORMAT 'Z(7)9', TITLE 'Versions')
FROM night_log ORDER BY 1;
.QUIT
END
