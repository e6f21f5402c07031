openapi: 3.1.0
info:
  title: pfcd control API
  version: "1"
  description: >-
    Served only on the service's Unix socket, /run/pfcd/control.sock unless configured otherwise.
    Whoever may open the socket may do everything. Within /v1, keys and routes may be added, but
    none goes or changes.
paths:
  /v1/status:
    get:
      operationId: getStatus
      summary: The service, its ports and its jobs
      responses:
        "200": {$ref: "#/components/responses/Status"}
  /v1/events:
    get:
      operationId: listEvents
      summary: The last 10,000 events, by the times at which they began
      description: Events that still go on are in every answer. events.md describes the kinds.
      parameters:
        - name: since
          in: query
          description: Leave out the events that were over by this instant, or this long ago.
          schema: {type: string, examples: [10m, "2030-01-31T09:00:00Z"]}
        - name: after
          in: query
          description: The sequence of an earlier answer. Leave out the events that have not changed since.
          schema: {type: integer, minimum: 0}
        - name: wait
          in: query
          description: Wait up to this long for a change after that sequence.
          schema: {type: string, examples: [30s]}
      responses:
        "200":
          description: The events
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Events"}
        default: {$ref: "#/components/responses/Error"}
  /v1/reload:
    post:
      operationId: reload
      summary: Read the configuration file again, as SIGHUP does
      description: A file that is rejected changes nothing.
      responses:
        "200": {$ref: "#/components/responses/Status"}
        default: {$ref: "#/components/responses/Error"}
  /v1/stop:
    post:
      operationId: stopAllJobs
      summary: End every job at once, with XON, and return when all have ended
      responses:
        "200": {$ref: "#/components/responses/Status"}
  /v1/testbed:
    post:
      operationId: openTestbed
      summary: Turn the connection into a test bed, for pfcd's own programs
      description: >-
        many-hosts.md describes the stream, which has its own version and is outside the promise of /v1.
        Each test is a job, and stops with XON when the connection ends or has been silent for 2 s.
      parameters:
        - {name: Upgrade, in: header, required: true, schema: {const: pfcd-testbed}}
      responses:
        "101": {description: The stream follows}
        default: {$ref: "#/components/responses/Error"}
  /v1/testbed/restricted:
    post:
      operationId: openRestrictedTestbed
      summary: The same test bed with only the ports of the config, none of which can be forced, for pfcd-otg
      parameters:
        - {name: Upgrade, in: header, required: true, schema: {const: pfcd-testbed}}
      responses:
        "101": {description: The stream follows}
        default: {$ref: "#/components/responses/Error"}
  /v1/jobs:
    get:
      operationId: listJobs
      summary: The running jobs and the last 100 that ended, oldest first, without reports
      responses:
        "200":
          description: The jobs
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Jobs"}
    post:
      operationId: startJob
      summary: Start a job
      parameters:
        - name: attended
          in: query
          description: If true, the job does not start once the client has closed its connection.
          schema: {type: boolean}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/JobDescription"}
          application/yaml:
            schema: {$ref: "#/components/schemas/JobDescription"}
      responses:
        "201": {$ref: "#/components/responses/Job"}
        default: {$ref: "#/components/responses/Error"}
  /v1/jobs/{name}:
    parameters: [$ref: "#/components/parameters/Name"]
    get:
      operationId: getJob
      summary: A job, with its report so far
      responses:
        "200": {$ref: "#/components/responses/Job"}
        default: {$ref: "#/components/responses/Error"}
  /v1/jobs/{name}/stop:
    parameters: [$ref: "#/components/parameters/Name"]
    post:
      operationId: stopJob
      summary: End a job, with XON, and return it with its report
      description: A job that has ended already is returned as it is.
      responses:
        "200": {$ref: "#/components/responses/Job"}
        default: {$ref: "#/components/responses/Error"}
  /v1/jobs/{name}/wait:
    parameters: [$ref: "#/components/parameters/Name"]
    get:
      operationId: waitForJob
      summary: Return a job once it has ended
      parameters:
        - name: timeout
          in: query
          description: Return after this time even so; ended_at is then null.
          schema: {type: string, examples: [30s]}
      responses:
        "200": {$ref: "#/components/responses/Job"}
        default: {$ref: "#/components/responses/Error"}
  /v1/jobs/{name}/flows/{flow}/stop:
    parameters: [$ref: "#/components/parameters/Name", $ref: "#/components/parameters/Flow"]
    post:
      operationId: stopFlow
      summary: Stop one flow of a running test or respond job
      responses:
        "200": {$ref: "#/components/responses/Job"}
        default: {$ref: "#/components/responses/Error"}
  /v1/jobs/{name}/flows/{flow}/start:
    parameters: [$ref: "#/components/parameters/Name", $ref: "#/components/parameters/Flow"]
    post:
      operationId: startFlow
      summary: Start a flow that was stopped, or whose time has not come
      responses:
        "200": {$ref: "#/components/responses/Job"}
        default: {$ref: "#/components/responses/Error"}
  /v1/jobs/{name}/flows/{flow}/rate:
    parameters: [$ref: "#/components/parameters/Name", $ref: "#/components/parameters/Flow"]
    post:
      operationId: setFlowRate
      summary: Give a flow another rate
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [rate]
              properties:
                rate: {type: string, examples: [200M, 50%, 1000pps]}
      responses:
        "200": {$ref: "#/components/responses/Job"}
        default: {$ref: "#/components/responses/Error"}
components:
  parameters:
    Flow:
      name: flow
      in: path
      required: true
      description: The flow's name, or its number in the job, counted from 0.
      schema: {type: string}
    Name:
      name: name
      in: path
      required: true
      description: Of several jobs that had this name, the latest.
      schema: {$ref: "#/components/schemas/Name"}
  responses:
    Status:
      description: The service
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Status"}
    Job:
      description: The job
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Job"}
    Error:
      description: >-
        400 a fault in the request or the file; 404 no such job or flow; 409 a clash with a running
        job, a limit, or a job without running flows; 413 a body above 1 MiB; 422 this host cannot
        run it; 429 too many clients wait; 503 the service is ending.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Error"}
  schemas:
    Name: {type: string, pattern: "^[^/-][^/]*$", maxLength: 64}
    JobDescription:
      type: object
      description: A job as in the configuration file. Without a name, the service gives it one.
      properties:
        name: {$ref: "#/components/schemas/Name"}
        send: {$ref: "#/components/schemas/Options"}
        respond: {$ref: "#/components/schemas/Options"}
        watch: {$ref: "#/components/schemas/Options"}
        sink: {$ref: "#/components/schemas/Options"}
        switch: {$ref: "#/components/schemas/Options"}
        dcbx: {$ref: "#/components/schemas/Options"}
        test: {$ref: "#/components/schemas/Test"}
        verify: {$ref: "#/components/schemas/Verify"}
      oneOf: [required: [dcbx], required: [send], required: [respond], required: [watch], required: [sink], required: [switch], required: [test], required: [verify]]
      examples:
        - name: storm
          send: {interface: [eth1], priority: [3], hold: true, duration: 5s}
    Options:
      type: object
      description: The command's flags, without their dashes. A send job must state its duration.
      required: [interface]
      additionalProperties: true
    Test:
      type: [object, string]
      description: >-
        The path of a test file, or that file's keys in place. A port that has a host is refused.
      externalDocs: {url: test.md}
      properties:
        file: {type: string, description: "The path of a test file, in place of its keys"}
        force: {type: boolean}
      additionalProperties: true
    Verify:
      type: [object, string]
      description: >-
        The path of a device file, or these keys. Without a device, all other keys describe the
        device. With one, ports, pfc, speed, host-rate, classify and dscp-map replace its keys.
        A device that has pfc-counter is refused.
      properties:
        device: {type: [object, string], description: "A device file's keys, or its path"}
        cases: {type: [array, string], items: {type: string}, description: "Suites, cases or patterns; all unless given"}
        skip: {type: [array, string], items: {type: string}, description: "Suites, cases or patterns to leave out"}
        repeat: {type: integer, minimum: 1, maximum: 1000, description: "How often each case runs; its worst result counts"}
        captures: {type: string, description: "A folder that exists, in which failing cases keep their captures"}
        force: {type: boolean}
      additionalProperties: true
    Status:
      type: object
      properties:
        schema: {const: 1}
        version: {type: string}
        started_at: {type: string, format: date-time}
        config: {$ref: "#/components/schemas/Config"}
        metrics: {type: string, description: "The address that serves them, or empty"}
        ports: {type: array, items: {$ref: "#/components/schemas/Port"}}
        jobs: {type: array, items: {$ref: "#/components/schemas/Job"}}
    Config:
      type: object
      properties:
        path: {type: string}
        loaded_at: {type: string, format: date-time}
        error: {type: string, description: Why the last reload was rejected}
    Port:
      type: object
      properties:
        name: {type: string}
        configured: {type: boolean, description: False for a port that only a job names}
        up: {type: boolean}
        speed_bps: {type: [integer, "null"]}
        problem: {type: string}
        ring_drops: {type: integer}
        links:
          type: array
          description: The port's figures since the service began, as in a report.
          items: {type: object}
        dcbx:
          type: object
          description: Where the port's negotiation stands, if it has one, as in a report.
        roce: {$ref: "#/components/schemas/RoCE"}
        storms:
          type: object
          description: How the port sees the storms that it receives, and how many it has had.
          properties:
            source: {enum: [socket, nic-counters, none]}
            threshold_seconds: {type: number}
            resolution_seconds: {type: number}
            received: {type: [integer, "null"], description: Null for a port that cannot see them}
            sent: {type: integer}
        pfc: {type: array, items: {type: integer}, description: The priorities that the config or a job has named}
        pause: {type: boolean, description: The same for 802.3x PAUSE}
        flows:
          type: array
          description: The flows of the running jobs, or else of the last job that had any.
          items: {$ref: "#/components/schemas/PortFlow"}
    PortFlow:
      type: object
      properties:
        direction: {enum: [tx, rx]}
        id: {type: integer}
        name: {type: string}
        from: {type: string, description: The sender of a received flow}
        priority: {type: integer}
        frames: {type: integer}
        bytes: {type: integer}
        lost_frames: {type: integer, description: The gaps in a received flow}
        latency_p99_seconds: {type: number}
    RoCE:
      type: object
      description: >-
        What the port's RDMA device has counted while the service watched it, as in a report's
        interfaces. A counter that the NIC lacks is null.
      properties:
        device: {type: string}
        port: {type: integer}
        lag: {type: [string, "null"], description: "The bond, if the counts cover several of its members"}
        window_seconds: {type: number}
        ce_frames: {type: [integer, "null"]}
        cnp_sent_frames: {type: [integer, "null"]}
        cnp_handled_frames: {type: [integer, "null"]}
        cnp_ignored_frames: {type: [integer, "null"]}
        retransmission_signs:
          type: object
          description: By reason, as listed in metrics.md.
          additionalProperties: {type: [integer, "null"]}
    Events:
      type: object
      properties:
        events: {type: array, items: {$ref: "#/components/schemas/Event"}}
        sequence: {type: integer, description: The latest; give it as "after" for what follows}
        started_at: {type: string, format: date-time, description: The service's start; sequences begin again with it}
        forgotten: {type: integer, description: How many events have made room for newer ones}
    Event:
      type: object
      required: [time, kind, interface]
      properties:
        id: {type: integer, description: Stays while the event goes on}
        sequence: {type: integer}
        time: {type: string, format: date-time, description: When it began}
        kind: {type: string, examples: [storm, lapse, late, link, dcbx, job, capture, visibility, summary]}
        interface: {type: string, description: A job's ports are joined by commas; empty in a summary of all ports}
        direction: {enum: [sent, received], description: That of the pauses}
        priority: {oneOf: [{type: integer, minimum: 0, maximum: 7}, {const: link}]}
        seconds: {type: number, description: "The length, so far or in all"}
        ongoing: {type: boolean}
        count: {type: integer, description: "Late frames, lapses, the frames of a capture, or the events in a summary"}
        of: {type: string, description: The kind of a summary's events}
        longest_seconds: {type: number}
        source: {enum: [socket, nic-counters, job, none]}
        resolution_seconds: {type: number, description: How far a time or length from samples may be off}
        job: {type: string}
        command: {type: string}
        origin: {enum: [config, api]}
        file: {type: string, description: The path of a storm's capture}
        frame: {type: integer, description: The number of the storm's first frame in that}
        missing_frames: {type: integer, description: The frames that it lacks}
        state: {type: string, examples: [up, down, mismatch, started, done, stopped, failed]}
        detail: {type: string}
        message: {type: string, description: "The event in words, which may change between versions"}
    Jobs:
      type: object
      properties:
        jobs: {type: array, items: {$ref: "#/components/schemas/Job"}}
    Job:
      type: object
      properties:
        name: {$ref: "#/components/schemas/Name"}
        command: {type: string, description: "A key of a job's description, or testbed for a test that a client drives"}
        interfaces: {type: array, items: {type: string}}
        origin: {enum: [config, api]}
        state: {enum: [waiting, running, done, stopped, failed]}
        created_at: {type: string, format: date-time}
        ended_at: {type: [string, "null"], format: date-time}
        duration_seconds: {type: number, description: "How long it is to run, if that is set"}
        error: {type: string}
        report:
          type: object
          description: >-
            What the command prints with --json. A test has flows and expectations, and verify has
            cases, also in mid-run. A test has no report while it tries its paths.
          externalDocs: {url: "figures.md#json"}
          properties:
            interfaces:
              type: array
              items:
                properties:
                  send:
                    properties:
                      witness:
                        description: What followed a hold's frames furthest, or null if nothing was held.
                        enum: [nic-timestamps, completions, driver-timestamps, capture, syscall, null]
                        externalDocs: {url: "send.md#the-witness"}
    Error:
      type: object
      properties:
        status: {type: integer}
        error: {type: string}
