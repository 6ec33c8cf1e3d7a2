#!/bin/sh
# Prints a session called rocm for `lttng load`. The build runs this to make rocm.lttng. LTTng takes
# only an absolute output folder, so it is /tmp/rocm-trace unless you override it:
#
#   lttng load --input-path=rocm.lttng --override-url=file://$PWD/trace rocm && lttng start rocm
set -eu
# shellcheck source=session-scripts/common.sh
. "$(dirname "$0")/common.sh"
channels=$("$program" channels)

cat <<'END'
<?xml version="1.0" encoding="UTF-8"?>
<sessions><session>
  <name>rocm</name>
  <domains><domain><type>UST</type><buffer_type>PER_UID</buffer_type><channels>
END
echo "$channels" | while read -r channel events; do
    cat <<END
    <channel>
      <name>$channel</name><enabled>true</enabled><overwrite_mode>DISCARD</overwrite_mode>
      <subbuffer_size>131072</subbuffer_size><subbuffer_count>2</subbuffer_count>
      <blocking_timeout>-1</blocking_timeout><output_type>MMAP</output_type>
      <switch_timer_interval>0</switch_timer_interval><read_timer_interval>0</read_timer_interval>
      <tracefile_size>0</tracefile_size><tracefile_count>0</tracefile_count>
      <live_timer_interval>0</live_timer_interval><contexts/>
      <events>
END
    for event in $(echo "$events" | tr , ' '); do
        echo "        <event><name>$event</name><enabled>true</enabled><type>TRACEPOINT</type>"
        echo "          <loglevel_type>ALL</loglevel_type><loglevel>-1</loglevel></event>"
    done
    echo "      </events>"
    echo "    </channel>"
done
cat <<'END'
  </channels></domain></domains>
  <started>false</started>
  <output><consumer_output><enabled>true</enabled>
    <destination><path>/tmp/rocm-trace</path></destination>
  </consumer_output></output>
</session></sessions>
END
