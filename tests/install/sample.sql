SELECT time, temperature FROM LTTB(
    DATA => (SELECT time, device, temperature FROM t) PARTITION BY device,
    TIMECOL => 'time', N => 500, LAYOUT => 'rows')
