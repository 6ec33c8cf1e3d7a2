#!/usr/bin/python3
"""Which steps were slowest, and what was each one's longest gap? Usage: slowest_steps.py job.db"""

import sqlite3
import sys

SQL = """
    SELECT s.number, s.pid, s.duration_ns, max(g.idle_ns), coalesce(g.marker, g.cause)
    FROM (SELECT * FROM steps ORDER BY duration_ns DESC LIMIT 3) s
    LEFT JOIN gaps g ON g.host = s.host AND g.agent = s.agent
        AND g.begin_ns >= s.begin_ns AND g.begin_ns < s.end_ns
    GROUP BY s.run, s.pid, s.agent, s.number ORDER BY s.duration_ns DESC
"""

# With pandas: pandas.read_sql(SQL, connection)
connection = sqlite3.connect(sys.argv[1])
for number, pid, duration, gap, cause in connection.execute(SQL):
    print(f"step {number} of process {pid}: {duration} ns, longest gap {gap} ns ({cause})")
