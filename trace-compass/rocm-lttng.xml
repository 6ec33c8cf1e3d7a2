<?xml version="1.0" encoding="UTF-8"?>
<!--
  Trace Compass analyses for the traces of rocm-lttng. See docs/trace-compass.md.

  No name is stored as it comes. Trace Compass reads UTF-8 byte by byte, throws on a control
  character in a state, corrupts a segment store on anything but ASCII, and takes a name such as
  "add" for an address. Scripts mend that, and make the labels. They are slow, so each result is
  kept under Names or Labels. A value that is set with "update" has no history.

  A field that an event lacks reads as null. Only kernels have short_name, and only in newer
  traces; the same goes for the rank of a run.

  Raise an analysis's version when it changes, or Trace Compass goes on using the results that it
  has stored. The ids are public: never rename them.
-->
<tmfxml xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:noNamespaceSchemaLocation="xmlDefinition.xsd">

  <!--
    Everything about a rank in one chart. It is a flame chart because that is the only view
    that writes a state's text into its box. Lanes are the rows of a stack.
  -->
  <callstack id="rocm_lttng.timeline">
    <callstackGroup name="Ranks">
      <level path="Processes/*"/>
      <level path="*"/>
      <thread level="1" type="value"/>
    </callstackGroup>
    <stateProvider id="rocm_lttng.timeline.state" version="1">
      <head>
        <traceType id="org.eclipse.linuxtools.lttng2.ust.tracetype"/>
        <label value="ROCm timeline"/>
      </head>
      <location id="name">
        <stateAttribute type="constant" value="Names"/>
        <stateAttribute type="eventField" value="name"/>
      </location>
      <location id="rank">
        <stateAttribute type="constant" value="Ranks"/>
        <stateAttribute type="eventField" value="run"/>
      </location>
      <location id="process_label">
        <stateAttribute type="constant" value="Labels"/>
        <stateAttribute type="constant" value="process"/>
        <stateAttribute type="eventField" value="run"/>
        <stateAttribute type="eventField" value="pid"/>
      </location>
      <location id="thread_label">
        <stateAttribute type="constant" value="Labels"/>
        <stateAttribute type="constant" value="thread"/>
        <stateAttribute type="eventField" value="tid"/>
      </location>
      <location id="linux_label">
        <stateAttribute type="constant" value="Labels"/>
        <stateAttribute type="constant" value="linux"/>
        <stateAttribute type="eventField" value="tid"/>
      </location>
      <location id="kernel_label">
        <stateAttribute type="constant" value="Labels"/>
        <stateAttribute type="constant" value="kernel"/>
        <stateAttribute type="eventField" value="agent"/>
        <stateAttribute type="eventField" value="queue_id"/>
      </location>
      <location id="copy_label">
        <stateAttribute type="constant" value="Labels"/>
        <stateAttribute type="constant" value="copy"/>
        <stateAttribute type="eventField" value="agent"/>
        <stateAttribute type="eventField" value="queue_id"/>
        <stateAttribute type="eventField" value="name"/>
      </location>
      <location id="idle_label">
        <stateAttribute type="constant" value="Labels"/>
        <stateAttribute type="constant" value="idle"/>
        <stateAttribute type="eventField" value="agent"/>
      </location>
      <location id="wait_label">
        <stateAttribute type="constant" value="Labels"/>
        <stateAttribute type="constant" value="wait"/>
        <stateAttribute type="eventField" value="agent"/>
      </location>
      <location id="process">
        <stateAttribute type="constant" value="Processes"/>
        <stateAttribute type="query">
          <stateAttribute type="location" value="process_label"/>
        </stateAttribute>
      </location>
      <location id="thread">
        <stateAttribute type="location" value="process"/>
        <stateAttribute type="query">
          <stateAttribute type="location" value="thread_label"/>
        </stateAttribute>
      </location>
      <location id="call">
        <stateAttribute type="location" value="thread"/>
        <stateAttribute type="constant" value="CallStack"/>
        <stateAttribute type="eventField" value="lane"/>
      </location>
      <location id="row_count">
        <stateAttribute type="constant" value="Work"/>
        <stateAttribute type="eventField" value="run"/>
        <stateAttribute type="eventField" value="pid"/>
        <stateAttribute type="eventField" value="tid"/>
      </location>
      <location id="next_row">
        <stateAttribute type="location" value="thread"/>
        <stateAttribute type="constant" value="CallStack"/>
        <stateAttribute type="query">
          <stateAttribute type="location" value="row_count"/>
        </stateAttribute>
      </location>
      <location id="owner">
        <stateAttribute type="location" value="row_count"/>
        <stateAttribute type="eventField" value="lane"/>
      </location>
      <location id="linux">
        <stateAttribute type="location" value="process"/>
        <stateAttribute type="query">
          <stateAttribute type="location" value="linux_label"/>
        </stateAttribute>
        <stateAttribute type="constant" value="CallStack"/>
        <stateAttribute type="eventField" value="lane"/>
      </location>
      <location id="kernel">
        <stateAttribute type="location" value="process"/>
        <stateAttribute type="query">
          <stateAttribute type="location" value="kernel_label"/>
        </stateAttribute>
        <stateAttribute type="constant" value="CallStack"/>
        <stateAttribute type="eventField" value="lane"/>
      </location>
      <location id="copy">
        <stateAttribute type="location" value="process"/>
        <stateAttribute type="query">
          <stateAttribute type="location" value="copy_label"/>
        </stateAttribute>
        <stateAttribute type="constant" value="CallStack"/>
        <stateAttribute type="eventField" value="lane"/>
      </location>
      <location id="idle">
        <stateAttribute type="location" value="process"/>
        <stateAttribute type="query">
          <stateAttribute type="location" value="idle_label"/>
        </stateAttribute>
        <stateAttribute type="constant" value="CallStack"/>
        <stateAttribute type="eventField" value="lane"/>
      </location>
      <location id="wait">
        <stateAttribute type="location" value="process"/>
        <stateAttribute type="query">
          <stateAttribute type="location" value="wait_label"/>
        </stateAttribute>
        <stateAttribute type="constant" value="CallStack"/>
        <stateAttribute type="eventField" value="lane"/>
      </location>
      <location id="step">
        <stateAttribute type="location" value="process"/>
        <stateAttribute type="constant" value="Steps"/>
        <stateAttribute type="constant" value="CallStack"/>
        <stateAttribute type="eventField" value="lane"/>
      </location>
      <eventHandler eventName="rocm_info:run">
        <stateChange>
          <stateAttribute type="location" value="rank"/>
          <stateValue type="eventField" value="rank" update="true"/>
        </stateChange>
      </eventHandler>
      <eventHandler eventName="rocm_(api|gpu|analysis):*_start">
        <stateChange>
          <stateAttribute type="constant" value="Names"/>
          <stateAttribute type="constant" value="*"/>
          <stateValue type="string" value="*" update="true"/>
        </stateChange>
        <stateChange>
          <if>
            <condition>
              <stateAttribute type="location" value="name"/>
              <stateValue type="null"/>
            </condition>
          </if>
          <then>
            <stateAttribute type="location" value="name"/>
            <stateValue type="script" forcedType="string" update="true"
                value="if (short_name) name = short_name;
                    try { name = decodeURIComponent(escape(name)) } catch (e) {};
                    name.replace(/[\x00-\x1f\x7f-\x9f]/g, ' ').replace(/^([-+]?[0-9a-f]+)$/i, '$1 ')">
              <stateValue id="name" type="eventField" value="name"/>
              <stateValue id="short_name" type="eventField" value="short_name"/>
            </stateValue>
          </then>
        </stateChange>
        <!-- The chart sorts its rows by name, so spaces bring the ranks to one width. -->
        <stateChange>
          <if>
            <condition>
              <stateAttribute type="location" value="process_label"/>
              <stateValue type="null"/>
            </condition>
          </if>
          <then>
            <stateAttribute type="location" value="process_label"/>
            <stateValue type="script" forcedType="string" update="true"
                value="rank === null || rank == -1 ? 'Process ' + pid + (run ? ' (run ' + run + ')' : '')
                    : 'Rank ' + '   '.slice(String(rank).length) + rank + ' (process ' + pid + ')'">
              <stateValue id="rank" type="query">
                <stateAttribute type="location" value="rank"/>
              </stateValue>
              <stateValue id="pid" type="eventField" value="pid"/>
              <stateValue id="run" type="eventField" value="run"/>
            </stateValue>
          </then>
        </stateChange>
      </eventHandler>
      <!-- Rows are made from the top down, and an end is checked, as in "ROCm threads". -->
      <eventHandler eventName="rocm_api:*_start">
        <stateChange>
          <if>
            <condition>
              <stateAttribute type="location" value="thread_label"/>
              <stateValue type="null"/>
            </condition>
          </if>
          <then>
            <stateAttribute type="location" value="thread_label"/>
            <stateValue type="script" forcedType="string" update="true"
                value="tid == -1 ? 'No thread' : 'CPU thread ' + tid">
              <stateValue id="tid" type="eventField" value="tid"/>
            </stateValue>
          </then>
        </stateChange>
        <stateChange>
          <stateAttribute type="location" value="thread"/>
          <stateValue type="eventField" value="tid" forcedType="int" update="true"/>
        </stateChange>
        <stateChange>
          <if>
            <condition>
              <stateAttribute type="location" value="row_count"/>
              <stateValue type="null"/>
            </condition>
          </if>
          <then>
            <stateAttribute type="location" value="row_count"/>
            <stateValue type="long" value="0" update="true"/>
          </then>
        </stateChange>
        <stateChange>
          <if>
            <and>
              <condition operator="le">
                <stateAttribute type="location" value="row_count"/>
                <stateValue type="eventField" value="lane"/>
              </condition>
              <condition>
                <stateAttribute type="location" value="next_row"/>
                <stateValue type="null"/>
              </condition>
            </and>
          </if>
          <then>
            <stateAttribute type="location" value="row_count"/>
            <stateValue type="long" value="1" increment="true" update="true"/>
          </then>
        </stateChange>
        <stateChange>
          <if>
            <and>
              <condition operator="le">
                <stateAttribute type="location" value="row_count"/>
                <stateValue type="eventField" value="lane"/>
              </condition>
              <condition>
                <stateAttribute type="location" value="next_row"/>
                <stateValue type="null"/>
              </condition>
            </and>
          </if>
          <then>
            <stateAttribute type="location" value="row_count"/>
            <stateValue type="long" value="1" increment="true" update="true"/>
          </then>
        </stateChange>
        <stateChange>
          <if>
            <and>
              <condition operator="le">
                <stateAttribute type="location" value="row_count"/>
                <stateValue type="eventField" value="lane"/>
              </condition>
              <condition>
                <stateAttribute type="location" value="next_row"/>
                <stateValue type="null"/>
              </condition>
            </and>
          </if>
          <then>
            <stateAttribute type="location" value="row_count"/>
            <stateValue type="long" value="1" increment="true" update="true"/>
          </then>
        </stateChange>
        <stateChange>
          <if>
            <and>
              <condition operator="le">
                <stateAttribute type="location" value="row_count"/>
                <stateValue type="eventField" value="lane"/>
              </condition>
              <condition>
                <stateAttribute type="location" value="next_row"/>
                <stateValue type="null"/>
              </condition>
            </and>
          </if>
          <then>
            <stateAttribute type="location" value="row_count"/>
            <stateValue type="long" value="1" increment="true" update="true"/>
          </then>
        </stateChange>
        <stateChange>
          <stateAttribute type="location" value="call"/>
          <stateValue type="null"/>
        </stateChange>
        <stateChange>
          <stateAttribute type="location" value="call"/>
          <stateValue type="query">
            <stateAttribute type="location" value="name"/>
          </stateValue>
        </stateChange>
        <stateChange>
          <stateAttribute type="location" value="owner"/>
          <stateValue type="eventField" value="id" update="true"/>
        </stateChange>
      </eventHandler>
      <eventHandler eventName="rocm_api:*_end">
        <stateChange>
          <if>
            <and>
              <condition>
                <stateAttribute type="location" value="owner"/>
                <stateValue type="eventField" value="id"/>
              </condition>
              <condition>
                <stateAttribute type="location" value="call"/>
                <stateValue type="query">
                  <stateAttribute type="location" value="name"/>
                </stateValue>
              </condition>
            </and>
          </if>
          <then>
            <stateAttribute type="location" value="call"/>
            <stateValue type="null"/>
          </then>
        </stateChange>
      </eventHandler>
      <eventHandler eventName="rocm_analysis:thread_state_start">
        <stateChange>
          <if>
            <condition>
              <stateAttribute type="location" value="linux_label"/>
              <stateValue type="null"/>
            </condition>
          </if>
          <then>
            <stateAttribute type="location" value="linux_label"/>
            <stateValue type="script" forcedType="string" update="true"
                value="'CPU thread ' + tid + ': Linux state'">
              <stateValue id="tid" type="eventField" value="tid"/>
            </stateValue>
          </then>
        </stateChange>
        <stateChange>
          <stateAttribute type="location" value="linux"/>
          <stateValue type="null"/>
        </stateChange>
        <stateChange>
          <stateAttribute type="location" value="linux"/>
          <stateValue type="query">
            <stateAttribute type="location" value="name"/>
          </stateValue>
        </stateChange>
      </eventHandler>
      <eventHandler eventName="rocm_analysis:thread_state_end">
        <stateChange>
          <stateAttribute type="location" value="linux"/>
          <stateValue type="null"/>
        </stateChange>
      </eventHandler>
      <eventHandler eventName="rocm_gpu:kernel_dispatch_start">
        <stateChange>
          <if>
            <condition>
              <stateAttribute type="location" value="kernel_label"/>
              <stateValue type="null"/>
            </condition>
          </if>
          <then>
            <stateAttribute type="location" value="kernel_label"/>
            <stateValue type="script" forcedType="string" update="true"
                value="(agent == -1 ? 'No GPU' : 'GPU ' + agent) + ': kernels'
                    + (queue_id == -1 ? '' : ', queue ' + queue_id)">
              <stateValue id="agent" type="eventField" value="agent"/>
              <stateValue id="queue_id" type="eventField" value="queue_id"/>
            </stateValue>
          </then>
        </stateChange>
        <stateChange>
          <stateAttribute type="location" value="kernel"/>
          <stateValue type="null"/>
        </stateChange>
        <stateChange>
          <stateAttribute type="location" value="kernel"/>
          <stateValue type="query">
            <stateAttribute type="location" value="name"/>
          </stateValue>
        </stateChange>
      </eventHandler>
      <eventHandler eventName="rocm_gpu:kernel_dispatch_end">
        <stateChange>
          <stateAttribute type="location" value="kernel"/>
          <stateValue type="null"/>
        </stateChange>
      </eventHandler>
      <eventHandler eventName="rocm_gpu:memory_copy_start">
        <stateChange>
          <if>
            <condition>
              <stateAttribute type="location" value="copy_label"/>
              <stateValue type="null"/>
            </condition>
          </if>
          <then>
            <stateAttribute type="location" value="copy_label"/>
            <stateValue type="script" forcedType="string" update="true"
                value="(agent == -1 ? 'No GPU' : 'GPU ' + agent) + ': ' + name
                    + (queue_id == -1 ? '' : ', queue ' + queue_id)">
              <stateValue id="name" type="query">
                <stateAttribute type="location" value="name"/>
              </stateValue>
              <stateValue id="agent" type="eventField" value="agent"/>
              <stateValue id="queue_id" type="eventField" value="queue_id"/>
            </stateValue>
          </then>
        </stateChange>
        <stateChange>
          <stateAttribute type="location" value="copy"/>
          <stateValue type="null"/>
        </stateChange>
        <stateChange>
          <stateAttribute type="location" value="copy"/>
          <stateValue type="query">
            <stateAttribute type="location" value="name"/>
          </stateValue>
        </stateChange>
      </eventHandler>
      <eventHandler eventName="rocm_gpu:memory_copy_end">
        <stateChange>
          <stateAttribute type="location" value="copy"/>
          <stateValue type="null"/>
        </stateChange>
      </eventHandler>
      <eventHandler eventName="rocm_analysis:idle_start">
        <stateChange>
          <if>
            <condition>
              <stateAttribute type="location" value="idle_label"/>
              <stateValue type="null"/>
            </condition>
          </if>
          <then>
            <stateAttribute type="location" value="idle_label"/>
            <stateValue type="script" forcedType="string" update="true"
                value="'GPU ' + agent + ': why it was idle'">
              <stateValue id="agent" type="eventField" value="agent"/>
            </stateValue>
          </then>
        </stateChange>
        <stateChange>
          <stateAttribute type="location" value="idle"/>
          <stateValue type="null"/>
        </stateChange>
        <stateChange>
          <stateAttribute type="location" value="idle"/>
          <stateValue type="query">
            <stateAttribute type="location" value="name"/>
          </stateValue>
        </stateChange>
      </eventHandler>
      <eventHandler eventName="rocm_analysis:idle_end">
        <stateChange>
          <stateAttribute type="location" value="idle"/>
          <stateValue type="null"/>
        </stateChange>
      </eventHandler>
      <eventHandler eventName="rocm_analysis:wait_start">
        <stateChange>
          <if>
            <condition>
              <stateAttribute type="location" value="wait_label"/>
              <stateValue type="null"/>
            </condition>
          </if>
          <then>
            <stateAttribute type="location" value="wait_label"/>
            <stateValue type="script" forcedType="string" update="true"
                value="'GPU ' + agent + ': whom it waited for'">
              <stateValue id="agent" type="eventField" value="agent"/>
            </stateValue>
          </then>
        </stateChange>
        <stateChange>
          <stateAttribute type="location" value="wait"/>
          <stateValue type="null"/>
        </stateChange>
        <stateChange>
          <stateAttribute type="location" value="wait"/>
          <stateValue type="query">
            <stateAttribute type="location" value="name"/>
          </stateValue>
        </stateChange>
      </eventHandler>
      <eventHandler eventName="rocm_analysis:wait_end">
        <stateChange>
          <stateAttribute type="location" value="wait"/>
          <stateValue type="null"/>
        </stateChange>
      </eventHandler>
      <eventHandler eventName="rocm_analysis:step_start">
        <stateChange>
          <stateAttribute type="location" value="step"/>
          <stateValue type="null"/>
        </stateChange>
        <stateChange>
          <stateAttribute type="location" value="step"/>
          <stateValue type="query">
            <stateAttribute type="location" value="name"/>
          </stateValue>
        </stateChange>
      </eventHandler>
      <eventHandler eventName="rocm_analysis:step_end">
        <stateChange>
          <stateAttribute type="location" value="step"/>
          <stateValue type="null"/>
        </stateChange>
      </eventHandler>
    </stateProvider>
  </callstack>

  <!--
    Calls, markers and allocations: a row for each lane of a thread. A thread's name is its
    bare id, which ties it to the kernel's thread.
  -->
  <callstack id="rocm_lttng.threads">
    <callstackGroup name="Threads">
      <level path="Processes/*"/>
      <level path="*"/>
      <thread level="1" type="name"/>
    </callstackGroup>
    <stateProvider id="rocm_lttng.threads.state" version="1">
      <head>
        <traceType id="org.eclipse.linuxtools.lttng2.ust.tracetype"/>
        <label value="ROCm threads"/>
      </head>
      <location id="name">
        <stateAttribute type="constant" value="Names"/>
        <stateAttribute type="eventField" value="name"/>
      </location>
      <location id="process_label">
        <stateAttribute type="constant" value="Labels"/>
        <stateAttribute type="constant" value="process"/>
        <stateAttribute type="eventField" value="run"/>
        <stateAttribute type="eventField" value="pid"/>
      </location>
      <location id="process">
        <stateAttribute type="constant" value="Processes"/>
        <stateAttribute type="query">
          <stateAttribute type="location" value="process_label"/>
        </stateAttribute>
      </location>
      <location id="stack">
        <stateAttribute type="location" value="process"/>
        <stateAttribute type="eventField" value="tid"/>
        <stateAttribute type="constant" value="CallStack"/>
      </location>
      <location id="row">
        <stateAttribute type="location" value="stack"/>
        <stateAttribute type="eventField" value="lane"/>
      </location>
      <location id="row_count">
        <stateAttribute type="constant" value="Work"/>
        <stateAttribute type="eventField" value="run"/>
        <stateAttribute type="eventField" value="pid"/>
        <stateAttribute type="eventField" value="tid"/>
      </location>
      <location id="next_row">
        <stateAttribute type="location" value="stack"/>
        <stateAttribute type="query">
          <stateAttribute type="location" value="row_count"/>
        </stateAttribute>
      </location>
      <location id="owner">
        <stateAttribute type="location" value="row_count"/>
        <stateAttribute type="eventField" value="lane"/>
      </location>
      <eventHandler eventName="rocm_(api|memory):*_start">
        <!--
          A stored history reads the name * as that of the attribute before it, unless it comes
          first.
        -->
        <stateChange>
          <stateAttribute type="constant" value="Names"/>
          <stateAttribute type="constant" value="*"/>
          <stateValue type="string" value="*" update="true"/>
        </stateChange>
        <stateChange>
          <if>
            <condition>
              <stateAttribute type="location" value="name"/>
              <stateValue type="null"/>
            </condition>
          </if>
          <then>
            <stateAttribute type="location" value="name"/>
            <stateValue type="script" forcedType="string" update="true"
                value="try { name = decodeURIComponent(escape(name)) } catch (e) {};
                    name.replace(/[\x00-\x1f\x7f-\x9f]/g, ' ').replace(/^([-+]?[0-9a-f]+)$/i, '$1 ')">
              <stateValue id="name" type="eventField" value="name"/>
            </stateValue>
          </then>
        </stateChange>
        <stateChange>
          <if>
            <condition>
              <stateAttribute type="location" value="process_label"/>
              <stateValue type="null"/>
            </condition>
          </if>
          <then>
            <stateAttribute type="location" value="process_label"/>
            <stateValue type="script" forcedType="string" update="true"
                value="'Process ' + pid + (run ? ' (run ' + run + ')' : '')">
              <stateValue id="pid" type="eventField" value="pid"/>
              <stateValue id="run" type="eventField" value="run"/>
            </stateValue>
          </then>
        </stateChange>
        <stateChange>
          <stateAttribute type="location" value="process"/>
          <stateValue type="eventField" value="pid" forcedType="int" update="true"/>
        </stateChange>
        <stateChange>
          <if>
            <condition>
              <stateAttribute type="location" value="row_count"/>
              <stateValue type="null"/>
            </condition>
          </if>
          <then>
            <stateAttribute type="location" value="row_count"/>
            <stateValue type="long" value="0" update="true"/>
          </then>
        </stateChange>

        <!--
          Rows are drawn in the order of their making, and at equal times a call can be read
          before the ranges around it. So the rows above it are made first, by looking at them.
          There are no loops: each of these eight makes one.
        -->
        <stateChange>
          <if>
            <and>
              <condition operator="le">
                <stateAttribute type="location" value="row_count"/>
                <stateValue type="eventField" value="lane"/>
              </condition>
              <condition>
                <stateAttribute type="location" value="next_row"/>
                <stateValue type="null"/>
              </condition>
            </and>
          </if>
          <then>
            <stateAttribute type="location" value="row_count"/>
            <stateValue type="long" value="1" increment="true" update="true"/>
          </then>
        </stateChange>
        <stateChange>
          <if>
            <and>
              <condition operator="le">
                <stateAttribute type="location" value="row_count"/>
                <stateValue type="eventField" value="lane"/>
              </condition>
              <condition>
                <stateAttribute type="location" value="next_row"/>
                <stateValue type="null"/>
              </condition>
            </and>
          </if>
          <then>
            <stateAttribute type="location" value="row_count"/>
            <stateValue type="long" value="1" increment="true" update="true"/>
          </then>
        </stateChange>
        <stateChange>
          <if>
            <and>
              <condition operator="le">
                <stateAttribute type="location" value="row_count"/>
                <stateValue type="eventField" value="lane"/>
              </condition>
              <condition>
                <stateAttribute type="location" value="next_row"/>
                <stateValue type="null"/>
              </condition>
            </and>
          </if>
          <then>
            <stateAttribute type="location" value="row_count"/>
            <stateValue type="long" value="1" increment="true" update="true"/>
          </then>
        </stateChange>
        <stateChange>
          <if>
            <and>
              <condition operator="le">
                <stateAttribute type="location" value="row_count"/>
                <stateValue type="eventField" value="lane"/>
              </condition>
              <condition>
                <stateAttribute type="location" value="next_row"/>
                <stateValue type="null"/>
              </condition>
            </and>
          </if>
          <then>
            <stateAttribute type="location" value="row_count"/>
            <stateValue type="long" value="1" increment="true" update="true"/>
          </then>
        </stateChange>
        <stateChange>
          <if>
            <and>
              <condition operator="le">
                <stateAttribute type="location" value="row_count"/>
                <stateValue type="eventField" value="lane"/>
              </condition>
              <condition>
                <stateAttribute type="location" value="next_row"/>
                <stateValue type="null"/>
              </condition>
            </and>
          </if>
          <then>
            <stateAttribute type="location" value="row_count"/>
            <stateValue type="long" value="1" increment="true" update="true"/>
          </then>
        </stateChange>
        <stateChange>
          <if>
            <and>
              <condition operator="le">
                <stateAttribute type="location" value="row_count"/>
                <stateValue type="eventField" value="lane"/>
              </condition>
              <condition>
                <stateAttribute type="location" value="next_row"/>
                <stateValue type="null"/>
              </condition>
            </and>
          </if>
          <then>
            <stateAttribute type="location" value="row_count"/>
            <stateValue type="long" value="1" increment="true" update="true"/>
          </then>
        </stateChange>
        <stateChange>
          <if>
            <and>
              <condition operator="le">
                <stateAttribute type="location" value="row_count"/>
                <stateValue type="eventField" value="lane"/>
              </condition>
              <condition>
                <stateAttribute type="location" value="next_row"/>
                <stateValue type="null"/>
              </condition>
            </and>
          </if>
          <then>
            <stateAttribute type="location" value="row_count"/>
            <stateValue type="long" value="1" increment="true" update="true"/>
          </then>
        </stateChange>
        <stateChange>
          <if>
            <and>
              <condition operator="le">
                <stateAttribute type="location" value="row_count"/>
                <stateValue type="eventField" value="lane"/>
              </condition>
              <condition>
                <stateAttribute type="location" value="next_row"/>
                <stateValue type="null"/>
              </condition>
            </and>
          </if>
          <then>
            <stateAttribute type="location" value="row_count"/>
            <stateValue type="long" value="1" increment="true" update="true"/>
          </then>
        </stateChange>

        <!--
          Null comes first, or two touching calls of one name would merge. The stack's own value
          is its depth, which the buttons for the next and previous change follow.
        -->
        <stateChange>
          <stateAttribute type="location" value="row"/>
          <stateValue type="null"/>
        </stateChange>
        <stateChange>
          <stateAttribute type="location" value="row"/>
          <stateValue type="query">
            <stateAttribute type="location" value="name"/>
          </stateValue>
        </stateChange>
        <stateChange>
          <stateAttribute type="location" value="owner"/>
          <stateValue type="eventField" value="id" update="true"/>
        </stateChange>
        <stateChange>
          <stateAttribute type="location" value="stack"/>
          <stateValue type="eventField" value="lane" forcedType="int"/>
        </stateChange>
        <stateChange>
          <stateAttribute type="location" value="stack"/>
          <stateValue type="int" value="1" increment="true"/>
        </stateChange>
      </eventHandler>

      <!--
        Channels keep no order at equal times, so a lane's next interval may already have the
        row. An id alone is unique only within a channel.
      -->
      <eventHandler eventName="rocm_(api|memory):*_end">
        <stateChange>
          <if>
            <and>
              <condition>
                <stateAttribute type="location" value="owner"/>
                <stateValue type="eventField" value="id"/>
              </condition>
              <condition>
                <stateAttribute type="location" value="row"/>
                <stateValue type="query">
                  <stateAttribute type="location" value="name"/>
                </stateValue>
              </condition>
            </and>
          </if>
          <then>
            <stateAttribute type="location" value="stack"/>
            <stateValue type="eventField" value="lane" forcedType="int"/>
          </then>
        </stateChange>
        <stateChange>
          <if>
            <and>
              <condition>
                <stateAttribute type="location" value="owner"/>
                <stateValue type="eventField" value="id"/>
              </condition>
              <condition>
                <stateAttribute type="location" value="row"/>
                <stateValue type="query">
                  <stateAttribute type="location" value="name"/>
                </stateValue>
              </condition>
            </and>
          </if>
          <then>
            <stateAttribute type="location" value="row"/>
            <stateValue type="null"/>
          </then>
        </stateChange>
      </eventHandler>
    </stateProvider>
  </callstack>

  <!--
    Kernels and copies. Each lane is a stack of its own, one deep, so that work that
    overlaps is not taken for a call. A timeGraphView would not do: the trace server gives
    its texts no style.
  -->
  <callstack id="rocm_lttng.gpus">
    <callstackGroup name="GPUs">
      <level path="Processes/*"/>
      <level path="*"/>
      <level path="*"/>
    </callstackGroup>
    <stateProvider id="rocm_lttng.gpus.state" version="2">
      <head>
        <traceType id="org.eclipse.linuxtools.lttng2.ust.tracetype"/>
        <label value="ROCm GPUs"/>
      </head>
      <location id="name">
        <stateAttribute type="constant" value="Names"/>
        <stateAttribute type="eventField" value="name"/>
      </location>
      <location id="process_label">
        <stateAttribute type="constant" value="Labels"/>
        <stateAttribute type="constant" value="process"/>
        <stateAttribute type="eventField" value="run"/>
        <stateAttribute type="eventField" value="pid"/>
      </location>
      <location id="gpu_label">
        <stateAttribute type="constant" value="Labels"/>
        <stateAttribute type="constant" value="gpu"/>
        <stateAttribute type="eventField" value="agent"/>
      </location>
      <location id="kernel_label">
        <stateAttribute type="constant" value="Labels"/>
        <stateAttribute type="constant" value="kernel"/>
        <stateAttribute type="eventField" value="queue_id"/>
        <stateAttribute type="eventField" value="lane"/>
      </location>
      <location id="copy_label">
        <stateAttribute type="constant" value="Labels"/>
        <stateAttribute type="constant" value="copy"/>
        <stateAttribute type="eventField" value="name"/>
        <stateAttribute type="eventField" value="queue_id"/>
        <stateAttribute type="eventField" value="lane"/>
      </location>
      <location id="gpu">
        <stateAttribute type="constant" value="Processes"/>
        <stateAttribute type="query">
          <stateAttribute type="location" value="process_label"/>
        </stateAttribute>
        <stateAttribute type="query">
          <stateAttribute type="location" value="gpu_label"/>
        </stateAttribute>
      </location>
      <location id="kernel">
        <stateAttribute type="location" value="gpu"/>
        <stateAttribute type="query">
          <stateAttribute type="location" value="kernel_label"/>
        </stateAttribute>
        <stateAttribute type="constant" value="CallStack"/>
        <stateAttribute type="constant" value="0"/>
      </location>
      <location id="copy">
        <stateAttribute type="location" value="gpu"/>
        <stateAttribute type="query">
          <stateAttribute type="location" value="copy_label"/>
        </stateAttribute>
        <stateAttribute type="constant" value="CallStack"/>
        <stateAttribute type="constant" value="0"/>
      </location>
      <eventHandler eventName="rocm_gpu:*_start">
        <stateChange>
          <if>
            <condition>
              <stateAttribute type="location" value="name"/>
              <stateValue type="null"/>
            </condition>
          </if>
          <then>
            <stateAttribute type="location" value="name"/>
            <stateValue type="script" forcedType="string" update="true"
                value="if (short_name) name = short_name;
                    try { name = decodeURIComponent(escape(name)) } catch (e) {};
                    name.replace(/[\x00-\x1f\x7f-\x9f]/g, ' ').replace(/^([-+]?[0-9a-f]+)$/i, '$1 ')">
              <stateValue id="name" type="eventField" value="name"/>
              <stateValue id="short_name" type="eventField" value="short_name"/>
            </stateValue>
          </then>
        </stateChange>
        <stateChange>
          <if>
            <condition>
              <stateAttribute type="location" value="process_label"/>
              <stateValue type="null"/>
            </condition>
          </if>
          <then>
            <stateAttribute type="location" value="process_label"/>
            <stateValue type="script" forcedType="string" update="true"
                value="'Process ' + pid + (run ? ' (run ' + run + ')' : '')">
              <stateValue id="pid" type="eventField" value="pid"/>
              <stateValue id="run" type="eventField" value="run"/>
            </stateValue>
          </then>
        </stateChange>
        <stateChange>
          <if>
            <condition>
              <stateAttribute type="location" value="gpu_label"/>
              <stateValue type="null"/>
            </condition>
          </if>
          <then>
            <stateAttribute type="location" value="gpu_label"/>
            <stateValue type="script" forcedType="string" update="true"
                value="agent == -1 ? 'No GPU' : 'GPU ' + agent">
              <stateValue id="agent" type="eventField" value="agent"/>
            </stateValue>
          </then>
        </stateChange>
      </eventHandler>
      <eventHandler eventName="rocm_gpu:kernel_dispatch_start">
        <stateChange>
          <if>
            <condition>
              <stateAttribute type="location" value="kernel_label"/>
              <stateValue type="null"/>
            </condition>
          </if>
          <then>
            <stateAttribute type="location" value="kernel_label"/>
            <stateValue type="script" forcedType="string" update="true"
                value="(queue_id == -1 ? 'Kernels' : 'Queue ' + queue_id) + (lane ? ', lane ' + lane : '')">
              <stateValue id="queue_id" type="eventField" value="queue_id"/>
              <stateValue id="lane" type="eventField" value="lane"/>
            </stateValue>
          </then>
        </stateChange>
        <stateChange>
          <stateAttribute type="location" value="kernel"/>
          <stateValue type="query">
            <stateAttribute type="location" value="name"/>
          </stateValue>
        </stateChange>
      </eventHandler>
      <eventHandler eventName="rocm_gpu:kernel_dispatch_end">
        <stateChange>
          <stateAttribute type="location" value="kernel"/>
          <stateValue type="null"/>
        </stateChange>
      </eventHandler>
      <eventHandler eventName="rocm_gpu:memory_copy_start">
        <stateChange>
          <if>
            <condition>
              <stateAttribute type="location" value="copy_label"/>
              <stateValue type="null"/>
            </condition>
          </if>
          <then>
            <stateAttribute type="location" value="copy_label"/>
            <stateValue type="script" forcedType="string" update="true"
                value="name + (queue_id == -1 ? '' : ', queue ' + queue_id) + (lane ? ', lane ' + lane : '')">
              <stateValue id="name" type="query">
                <stateAttribute type="location" value="name"/>
              </stateValue>
              <stateValue id="queue_id" type="eventField" value="queue_id"/>
              <stateValue id="lane" type="eventField" value="lane"/>
            </stateValue>
          </then>
        </stateChange>
        <stateChange>
          <stateAttribute type="location" value="copy"/>
          <stateValue type="query">
            <stateAttribute type="location" value="name"/>
          </stateValue>
        </stateChange>
      </eventHandler>
      <eventHandler eventName="rocm_gpu:memory_copy_end">
        <stateChange>
          <stateAttribute type="location" value="copy"/>
          <stateValue type="null"/>
        </stateChange>
      </eventHandler>
    </stateProvider>
  </callstack>

  <!--
    The same by stream. Lanes belong to a queue, so a stream has a row for each queue that
    it uses.
  -->
  <callstack id="rocm_lttng.streams">
    <callstackGroup name="streams">
      <level path="Processes/*"/>
      <level path="*"/>
      <level path="*"/>
    </callstackGroup>
    <stateProvider id="rocm_lttng.streams.state" version="2">
      <head>
        <traceType id="org.eclipse.linuxtools.lttng2.ust.tracetype"/>
        <label value="ROCm streams"/>
      </head>
      <location id="name">
        <stateAttribute type="constant" value="Names"/>
        <stateAttribute type="eventField" value="name"/>
      </location>
      <location id="process_label">
        <stateAttribute type="constant" value="Labels"/>
        <stateAttribute type="constant" value="process"/>
        <stateAttribute type="eventField" value="run"/>
        <stateAttribute type="eventField" value="pid"/>
      </location>
      <location id="stream_label">
        <stateAttribute type="constant" value="Labels"/>
        <stateAttribute type="constant" value="stream"/>
        <stateAttribute type="eventField" value="stream_id"/>
      </location>
      <location id="kernel_label">
        <stateAttribute type="constant" value="Labels"/>
        <stateAttribute type="constant" value="kernel"/>
        <stateAttribute type="eventField" value="agent"/>
        <stateAttribute type="eventField" value="queue_id"/>
        <stateAttribute type="eventField" value="lane"/>
      </location>
      <location id="copy_label">
        <stateAttribute type="constant" value="Labels"/>
        <stateAttribute type="constant" value="copy"/>
        <stateAttribute type="eventField" value="agent"/>
        <stateAttribute type="eventField" value="queue_id"/>
        <stateAttribute type="eventField" value="lane"/>
      </location>
      <location id="stream">
        <stateAttribute type="constant" value="Processes"/>
        <stateAttribute type="query">
          <stateAttribute type="location" value="process_label"/>
        </stateAttribute>
        <stateAttribute type="query">
          <stateAttribute type="location" value="stream_label"/>
        </stateAttribute>
      </location>
      <location id="kernel">
        <stateAttribute type="location" value="stream"/>
        <stateAttribute type="query">
          <stateAttribute type="location" value="kernel_label"/>
        </stateAttribute>
        <stateAttribute type="constant" value="CallStack"/>
        <stateAttribute type="constant" value="0"/>
      </location>
      <location id="copy">
        <stateAttribute type="location" value="stream"/>
        <stateAttribute type="query">
          <stateAttribute type="location" value="copy_label"/>
        </stateAttribute>
        <stateAttribute type="constant" value="CallStack"/>
        <stateAttribute type="constant" value="0"/>
      </location>
      <eventHandler eventName="rocm_gpu:*_start">
        <stateChange>
          <if>
            <condition>
              <stateAttribute type="location" value="name"/>
              <stateValue type="null"/>
            </condition>
          </if>
          <then>
            <stateAttribute type="location" value="name"/>
            <stateValue type="script" forcedType="string" update="true"
                value="if (short_name) name = short_name;
                    try { name = decodeURIComponent(escape(name)) } catch (e) {};
                    name.replace(/[\x00-\x1f\x7f-\x9f]/g, ' ').replace(/^([-+]?[0-9a-f]+)$/i, '$1 ')">
              <stateValue id="name" type="eventField" value="name"/>
              <stateValue id="short_name" type="eventField" value="short_name"/>
            </stateValue>
          </then>
        </stateChange>
        <stateChange>
          <if>
            <condition>
              <stateAttribute type="location" value="process_label"/>
              <stateValue type="null"/>
            </condition>
          </if>
          <then>
            <stateAttribute type="location" value="process_label"/>
            <stateValue type="script" forcedType="string" update="true"
                value="'Process ' + pid + (run ? ' (run ' + run + ')' : '')">
              <stateValue id="pid" type="eventField" value="pid"/>
              <stateValue id="run" type="eventField" value="run"/>
            </stateValue>
          </then>
        </stateChange>
        <stateChange>
          <if>
            <condition>
              <stateAttribute type="location" value="stream_label"/>
              <stateValue type="null"/>
            </condition>
          </if>
          <then>
            <stateAttribute type="location" value="stream_label"/>
            <stateValue type="script" forcedType="string" update="true"
                value="stream_id == -1 ? 'No stream' : 'Stream ' + stream_id">
              <stateValue id="stream_id" type="eventField" value="stream_id"/>
            </stateValue>
          </then>
        </stateChange>
      </eventHandler>
      <eventHandler eventName="rocm_gpu:kernel_dispatch_start">
        <stateChange>
          <if>
            <condition>
              <stateAttribute type="location" value="kernel_label"/>
              <stateValue type="null"/>
            </condition>
          </if>
          <then>
            <stateAttribute type="location" value="kernel_label"/>
            <stateValue type="script" forcedType="string" update="true"
                value="'Kernels' + (agent == -1 ? '' : ', GPU ' + agent)
                    + (queue_id == -1 ? '' : ', queue ' + queue_id) + (lane ? ', lane ' + lane : '')">
              <stateValue id="agent" type="eventField" value="agent"/>
              <stateValue id="queue_id" type="eventField" value="queue_id"/>
              <stateValue id="lane" type="eventField" value="lane"/>
            </stateValue>
          </then>
        </stateChange>
        <stateChange>
          <stateAttribute type="location" value="kernel"/>
          <stateValue type="query">
            <stateAttribute type="location" value="name"/>
          </stateValue>
        </stateChange>
      </eventHandler>
      <eventHandler eventName="rocm_gpu:kernel_dispatch_end">
        <stateChange>
          <stateAttribute type="location" value="kernel"/>
          <stateValue type="null"/>
        </stateChange>
      </eventHandler>
      <eventHandler eventName="rocm_gpu:memory_copy_start">
        <stateChange>
          <if>
            <condition>
              <stateAttribute type="location" value="copy_label"/>
              <stateValue type="null"/>
            </condition>
          </if>
          <then>
            <stateAttribute type="location" value="copy_label"/>
            <stateValue type="script" forcedType="string" update="true"
                value="'Copies' + (agent == -1 ? '' : ', GPU ' + agent)
                    + (queue_id == -1 ? '' : ', queue ' + queue_id) + (lane ? ', lane ' + lane : '')">
              <stateValue id="agent" type="eventField" value="agent"/>
              <stateValue id="queue_id" type="eventField" value="queue_id"/>
              <stateValue id="lane" type="eventField" value="lane"/>
            </stateValue>
          </then>
        </stateChange>
        <stateChange>
          <stateAttribute type="location" value="copy"/>
          <stateValue type="query">
            <stateAttribute type="location" value="name"/>
          </stateValue>
        </stateChange>
      </eventHandler>
      <eventHandler eventName="rocm_gpu:memory_copy_end">
        <stateChange>
          <stateAttribute type="location" value="copy"/>
          <stateValue type="null"/>
        </stateChange>
      </eventHandler>
    </stateProvider>
  </callstack>

  <!-- Bytes held by each process on each agent. -->
  <stateProvider id="rocm_lttng.memory.state" version="1">
    <head>
      <traceType id="org.eclipse.linuxtools.lttng2.ust.tracetype"/>
      <label value="ROCm memory"/>
    </head>
    <location id="label">
      <stateAttribute type="constant" value="Labels"/>
      <stateAttribute type="eventName"/>
      <stateAttribute type="eventField" value="run"/>
      <stateAttribute type="eventField" value="pid"/>
      <stateAttribute type="eventField" value="agent_type"/>
      <stateAttribute type="eventField" value="agent"/>
    </location>
    <location id="series">
      <stateAttribute type="constant" value="Series"/>
      <stateAttribute type="query">
        <stateAttribute type="location" value="label"/>
      </stateAttribute>
    </location>
    <eventHandler eventName="rocm_memory:*_start">
      <stateChange>
        <if>
          <condition>
            <stateAttribute type="location" value="label"/>
            <stateValue type="null"/>
          </condition>
        </if>
        <then>
          <stateAttribute type="location" value="label"/>
          <stateValue type="script" forcedType="string" update="true"
              value="'Process ' + pid + (run ? ' (run ' + run + ')' : '')
                  + (agent == -1 ? '' : ', ' + agent_type + ' ' + agent)
                  + (level == 'SCRATCH' ? ', scratch' : '')">
            <stateValue id="pid" type="eventField" value="pid"/>
            <stateValue id="run" type="eventField" value="run"/>
            <stateValue id="agent_type" type="eventField" value="agent_type"/>
            <stateValue id="agent" type="eventField" value="agent"/>
            <stateValue id="level" type="eventField" value="level"/>
          </stateValue>
        </then>
      </stateChange>

      <!-- A time slice begins with what was allocated before it. -->
      <stateChange>
        <if>
          <condition>
            <stateAttribute type="location" value="series"/>
            <stateValue type="null"/>
          </condition>
        </if>
        <then>
          <stateAttribute type="location" value="series"/>
          <stateValue type="script" forcedType="long" update="true" value="total_bytes - change_bytes">
            <stateValue id="total_bytes" type="eventField" value="total_bytes"/>
            <stateValue id="change_bytes" type="eventField" value="change_bytes"/>
          </stateValue>
        </then>
      </stateChange>
      <stateChange>
        <stateAttribute type="location" value="series"/>
        <stateValue type="eventField" value="total_bytes"/>
      </stateChange>
    </eventHandler>
  </stateProvider>
  <xyView id="rocm_lttng.memory">
    <head>
      <analysis id="rocm_lttng.memory.state"/>
      <label value="Allocated bytes"/>
    </head>
    <entry path="Series/*"><display type="self"/></entry>
  </xyView>

  <!-- Sampled and hardware counters. -->
  <stateProvider id="rocm_lttng.counters.state" version="1">
    <head>
      <traceType id="org.eclipse.linuxtools.lttng2.ust.tracetype"/>
      <label value="ROCm counters"/>
    </head>
    <location id="name">
      <stateAttribute type="constant" value="Names"/>
      <stateAttribute type="eventField" value="name"/>
    </location>
    <location id="label">
      <stateAttribute type="constant" value="Labels"/>
      <stateAttribute type="eventField" value="run"/>
      <stateAttribute type="eventField" value="pid"/>
      <stateAttribute type="eventField" value="tid"/>
      <stateAttribute type="eventField" value="agent_type"/>
      <stateAttribute type="eventField" value="agent"/>
      <stateAttribute type="eventField" value="name"/>
    </location>
    <location id="series">
      <stateAttribute type="constant" value="Series"/>
      <stateAttribute type="query">
        <stateAttribute type="location" value="label"/>
      </stateAttribute>
    </location>
    <location id="dispatch">
      <stateAttribute type="constant" value="Work"/>
      <stateAttribute type="query">
        <stateAttribute type="location" value="label"/>
      </stateAttribute>
    </location>
    <eventHandler eventName="rocm_metric:counter">
      <stateChange>
        <if>
          <condition>
            <stateAttribute type="location" value="name"/>
            <stateValue type="null"/>
          </condition>
        </if>
        <then>
          <stateAttribute type="location" value="name"/>
          <stateValue type="script" forcedType="string" update="true"
              value="try { name = decodeURIComponent(escape(name)) } catch (e) {};
                  name.replace(/[\x00-\x1f\x7f-\x9f]/g, ' ').replace(/^([-+]?[0-9a-f]+)$/i, '$1 ')">
            <stateValue id="name" type="eventField" value="name"/>
          </stateValue>
        </then>
      </stateChange>
      <stateChange>
        <if>
          <condition>
            <stateAttribute type="location" value="label"/>
            <stateValue type="null"/>
          </condition>
        </if>
        <then>
          <stateAttribute type="location" value="label"/>
          <stateValue type="script" forcedType="string" update="true"
              value="name + (agent == -1 ? '' : ', ' + agent_type + ' ' + agent)
                  + (pid == -1 ? '' : ', process ' + pid) + (run ? ' (run ' + run + ')' : '')
                  + (agent_type == 'GPU' || tid == -1 ? '' : ', thread ' + tid)">
            <stateValue id="name" type="query">
              <stateAttribute type="location" value="name"/>
            </stateValue>
            <stateValue id="agent_type" type="eventField" value="agent_type"/>
            <stateValue id="agent" type="eventField" value="agent"/>
            <stateValue id="pid" type="eventField" value="pid"/>
            <stateValue id="run" type="eventField" value="run"/>
            <stateValue id="tid" type="eventField" value="tid"/>
          </stateValue>
        </then>
      </stateChange>

      <!-- A kernel has a value for each instance of a hardware counter. They add up. -->
      <stateChange>
        <if>
          <and>
            <condition operator="ne">
              <stateValue type="eventField" value="dispatch_id"/>
              <stateValue type="long" value="-1"/>
            </condition>
            <condition>
              <stateAttribute type="location" value="dispatch"/>
              <stateValue type="eventField" value="dispatch_id"/>
            </condition>
          </and>
        </if>
        <then>
          <stateAttribute type="location" value="series"/>
          <stateValue type="eventField" value="value" increment="true"/>
        </then>
        <else>
          <stateAttribute type="location" value="series"/>
          <stateValue type="eventField" value="value"/>
        </else>
      </stateChange>
      <stateChange>
        <stateAttribute type="location" value="dispatch"/>
        <stateValue type="eventField" value="dispatch_id" update="true"/>
      </stateChange>
    </eventHandler>
  </stateProvider>
  <xyView id="rocm_lttng.counters">
    <head>
      <analysis id="rocm_lttng.counters.state"/>
      <label value="Counter values"/>
    </head>
    <entry path="Series/*"><display type="self"/></entry>
  </xyView>

  <!--
    Latencies. A start event has the duration, so nothing needs pairing. The first
    transition that matches is taken, which keeps the ranges out of the calls.
  -->
  <pattern id="rocm_lttng.calls" version="1">
    <head>
      <traceType id="org.eclipse.linuxtools.lttng2.ust.tracetype"/>
      <label value="ROCm calls"/>
    </head>
    <location id="name">
      <stateAttribute type="constant" value="Names"/>
      <stateAttribute type="eventField" value="name"/>
    </location>
    <patternHandler>
      <action id="measure">
        <stateChange>
          <if>
            <condition>
              <stateAttribute type="location" value="name"/>
              <stateValue type="null"/>
            </condition>
          </if>
          <then>
            <stateAttribute type="location" value="name"/>
            <stateValue type="script" forcedType="string" update="true"
                value="name.replace(/[^ -~]/g, function (c) { return escape(c).replace('%', '\\x') })">
              <stateValue id="name" type="eventField" value="name"/>
            </stateValue>
          </then>
        </stateChange>
        <segment>
          <segType>
            <segName>
              <stateValue type="query">
                <stateAttribute type="location" value="name"/>
              </stateValue>
            </segName>
          </segType>
          <segTime>
            <begin type="eventField" value="timestamp"/>
            <duration type="eventField" value="duration"/>
          </segTime>
          <segContent>
            <segField name="run" type="long">
              <stateValue type="eventField" value="run"/>
            </segField>
            <segField name="pid" type="long">
              <stateValue type="eventField" value="pid"/>
            </segField>
            <segField name="tid" type="long">
              <stateValue type="eventField" value="tid"/>
            </segField>
            <segField name="id" type="long">
              <stateValue type="eventField" value="id"/>
            </segField>
            <segField name="correlation_id" type="long">
              <stateValue type="eventField" value="correlation_id"/>
            </segField>
          </segContent>
        </segment>
      </action>
      <fsm id="reader" multiple="false">
        <state id="reading">
          <transition event="rocm_api:marker_start|rocm_api:region_start|rocm_api:kfd_start"
              target="reading"/>
          <transition event="rocm_api:*_start" action="measure" target="reading"/>
        </state>
      </fsm>
    </patternHandler>
  </pattern>

  <pattern id="rocm_lttng.ranges" version="1">
    <head>
      <traceType id="org.eclipse.linuxtools.lttng2.ust.tracetype"/>
      <label value="ROCm ranges"/>
    </head>
    <location id="name">
      <stateAttribute type="constant" value="Names"/>
      <stateAttribute type="eventField" value="name"/>
    </location>
    <patternHandler>
      <action id="measure">
        <stateChange>
          <if>
            <condition>
              <stateAttribute type="location" value="name"/>
              <stateValue type="null"/>
            </condition>
          </if>
          <then>
            <stateAttribute type="location" value="name"/>
            <stateValue type="script" forcedType="string" update="true"
                value="name.replace(/[^ -~]/g, function (c) { return escape(c).replace('%', '\\x') })">
              <stateValue id="name" type="eventField" value="name"/>
            </stateValue>
          </then>
        </stateChange>
        <segment>
          <segType>
            <segName>
              <stateValue type="query">
                <stateAttribute type="location" value="name"/>
              </stateValue>
            </segName>
          </segType>
          <segTime>
            <begin type="eventField" value="timestamp"/>
            <duration type="eventField" value="duration"/>
          </segTime>
          <segContent>
            <segField name="run" type="long">
              <stateValue type="eventField" value="run"/>
            </segField>
            <segField name="pid" type="long">
              <stateValue type="eventField" value="pid"/>
            </segField>
            <segField name="tid" type="long">
              <stateValue type="eventField" value="tid"/>
            </segField>
            <segField name="id" type="long">
              <stateValue type="eventField" value="id"/>
            </segField>
            <segField name="correlation_id" type="long">
              <stateValue type="eventField" value="correlation_id"/>
            </segField>
          </segContent>
        </segment>
      </action>
      <fsm id="reader" multiple="false">
        <state id="reading">
          <transition event="rocm_api:marker_start|rocm_api:region_start|rocm_api:kfd_start"
              action="measure"
              target="reading"/>
        </state>
      </fsm>
    </patternHandler>
  </pattern>

  <pattern id="rocm_lttng.kernels" version="2">
    <head>
      <traceType id="org.eclipse.linuxtools.lttng2.ust.tracetype"/>
      <label value="ROCm kernels"/>
    </head>
    <location id="name">
      <stateAttribute type="constant" value="Names"/>
      <stateAttribute type="eventField" value="name"/>
    </location>
    <patternHandler>
      <action id="measure">
        <stateChange>
          <if>
            <condition>
              <stateAttribute type="location" value="name"/>
              <stateValue type="null"/>
            </condition>
          </if>
          <then>
            <stateAttribute type="location" value="name"/>
            <stateValue type="script" forcedType="string" update="true"
                value="if (short_name) name = short_name;
                    name.replace(/[^ -~]/g, function (c) { return escape(c).replace('%', '\\x') })">
              <stateValue id="name" type="eventField" value="name"/>
              <stateValue id="short_name" type="eventField" value="short_name"/>
            </stateValue>
          </then>
        </stateChange>
        <segment>
          <segType>
            <segName>
              <stateValue type="query">
                <stateAttribute type="location" value="name"/>
              </stateValue>
            </segName>
          </segType>
          <segTime>
            <begin type="eventField" value="timestamp"/>
            <duration type="eventField" value="duration"/>
          </segTime>
          <segContent>
            <segField name="run" type="long">
              <stateValue type="eventField" value="run"/>
            </segField>
            <segField name="pid" type="long">
              <stateValue type="eventField" value="pid"/>
            </segField>
            <segField name="tid" type="long">
              <stateValue type="eventField" value="tid"/>
            </segField>
            <segField name="id" type="long">
              <stateValue type="eventField" value="id"/>
            </segField>
            <segField name="correlation_id" type="long">
              <stateValue type="eventField" value="correlation_id"/>
            </segField>
            <segField name="agent" type="long">
              <stateValue type="eventField" value="agent"/>
            </segField>
            <segField name="queue_id" type="long">
              <stateValue type="eventField" value="queue_id"/>
            </segField>
            <segField name="stream_id" type="long">
              <stateValue type="eventField" value="stream_id"/>
            </segField>
            <segField name="dispatch_id" type="long">
              <stateValue type="eventField" value="dispatch_id"/>
            </segField>
          </segContent>
        </segment>
      </action>
      <fsm id="reader" multiple="false">
        <state id="reading">
          <transition event="rocm_gpu:kernel_dispatch_start" action="measure" target="reading"/>
        </state>
      </fsm>
    </patternHandler>
  </pattern>

  <pattern id="rocm_lttng.copies" version="1">
    <head>
      <traceType id="org.eclipse.linuxtools.lttng2.ust.tracetype"/>
      <label value="ROCm copies"/>
    </head>
    <location id="name">
      <stateAttribute type="constant" value="Names"/>
      <stateAttribute type="eventField" value="name"/>
    </location>
    <patternHandler>
      <action id="measure">
        <stateChange>
          <if>
            <condition>
              <stateAttribute type="location" value="name"/>
              <stateValue type="null"/>
            </condition>
          </if>
          <then>
            <stateAttribute type="location" value="name"/>
            <stateValue type="script" forcedType="string" update="true"
                value="name.replace(/[^ -~]/g, function (c) { return escape(c).replace('%', '\\x') })">
              <stateValue id="name" type="eventField" value="name"/>
            </stateValue>
          </then>
        </stateChange>
        <segment>
          <segType>
            <segName>
              <stateValue type="query">
                <stateAttribute type="location" value="name"/>
              </stateValue>
            </segName>
          </segType>
          <segTime>
            <begin type="eventField" value="timestamp"/>
            <duration type="eventField" value="duration"/>
          </segTime>
          <segContent>
            <segField name="run" type="long">
              <stateValue type="eventField" value="run"/>
            </segField>
            <segField name="pid" type="long">
              <stateValue type="eventField" value="pid"/>
            </segField>
            <segField name="tid" type="long">
              <stateValue type="eventField" value="tid"/>
            </segField>
            <segField name="id" type="long">
              <stateValue type="eventField" value="id"/>
            </segField>
            <segField name="correlation_id" type="long">
              <stateValue type="eventField" value="correlation_id"/>
            </segField>
            <segField name="agent" type="long">
              <stateValue type="eventField" value="agent"/>
            </segField>
            <segField name="stream_id" type="long">
              <stateValue type="eventField" value="stream_id"/>
            </segField>
            <segField name="size" type="long">
              <stateValue type="eventField" value="size"/>
            </segField>
          </segContent>
        </segment>
      </action>
      <fsm id="reader" multiple="false">
        <state id="reading">
          <transition event="rocm_gpu:memory_copy_start" action="measure" target="reading"/>
        </state>
      </fsm>
    </patternHandler>
  </pattern>
</tmfxml>
