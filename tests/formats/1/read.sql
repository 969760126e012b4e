-- Each query is followed by what it prints for db/.

SHOW TABLES;
-- name
-- listed
-- regions
-- reports
-- sensors
-- sketches
-- types
-- by_region
-- arrivals
-- positives
-- totals

SELECT id, bool, i8, i16, i32, i64, i128, f32, f64 FROM types;
-- id,bool,i8,i16,i32,i64,i128,f32,f64
-- 1,false,-128,-32768,-2147483648,-9223372036854775808,-170141183460469231731687303715884105728,-3.4028235e+38,-1.7976931348623157e+308
-- 2,true,127,32767,2147483647,9223372036854775807,170141183460469231731687303715884105727,NaN,Infinity
-- 3,,,,,,,-0,5e-324
-- 1,false,-128,-32768,-2147483648,-9223372036854775808,-170141183460469231731687303715884105728,-3.4028235e+38,-1.7976931348623157e+308
-- 2,true,127,32767,2147483647,9223372036854775807,170141183460469231731687303715884105727,NaN,Infinity

SELECT DISTINCT d9, d18, d38, d76 FROM types;
-- d9,d18,d38,d76
-- -9999999.99,-99999999999999.9999,-99999999999999999999999999999999999999,-999999999999999999999999999999999999999999999999999999999999999999.9999999999
-- 9999999.99,99999999999999.9999,99999999999999999999999999999999999999,999999999999999999999999999999999999999999999999999999999999999999.9999999999
-- ,,,

SELECT DISTINCT day, ts, tz, ns FROM types;
-- day,ts,tz,ns
-- 0001-01-01,1969-12-31 23:59:59.999999,1899-12-31 23:00:00+00:00,1677-09-21 00:12:43.145224192
-- 9999-12-31,2026-01-31 14:30:00,2026-01-31 14:30:00.25+00:00,2262-04-11 23:47:16.854775807
-- ,,,

SELECT DISTINCT v4, v6, uuid, right(text, 12) AS text, length(text), span FROM types;
-- v4,v6,uuid,text,length,span
-- 0.0.0.0,::,00000000-0000-0000-0000-000000000000,"",0,-1 mons +2 days -00:00:03.5
-- 255.255.255.255,2001:db8::1,a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11,"été, ""温度""",9,1 year
-- ,,,"g long long ",600,

SELECT DISTINCT numbers, words, json FROM types;
-- numbers,words,json
-- {},"{""a,b"",NULL}","{""a"": null, ""b"": [1, 2.50]}"
-- "{1,NULL,-3}",{},"""text"""
-- ,,

SELECT DISTINCT shape, sketch, hash FROM types;
-- shape,sketch,hash
-- POINT EMPTY,\x010e00,-1
-- "POLYGON((0 0,4 0,0 4,0 0),(1 1,2 1,1 2,1 1))",\x010e008132c6e6,-4214222208109204676
-- ,,

SELECT encoding, min, max FROM zone_maps('types') WHERE column_name = 'ns' AND page IS NULL;
-- encoding,min,max
-- binary,1677-09-21 00:12:43.145224192,2262-04-11 23:47:16.854775807
-- binary,,
-- text,1677-09-21 00:12:43.145224192,2262-04-11 23:47:16.854775807

SELECT device, count(*), count(temperature), sum(temperature), sum(level), max(time) FROM sensors
GROUP BY device;
-- device,count,count,sum,sum,max
-- boiler,10000,9999,504523,776256,2026-01-02 03:46:30
-- pump,1101,1100,54683.13333333333,8907,2026-01-01 03:03:10

SELECT count(*) FROM sensors WHERE device = 'pump';
-- count
-- 1101

SELECT * FROM MOST_RECENT(DATA => sensors PARTITION BY device, TIMECOL => 'time', ROWS => 1);
-- time,device,temperature,level
-- 2026-01-02 03:46:30,boiler,20.9,156
-- 2026-01-01 03:03:10,pump,2.8,17

SELECT count(*), sum(id), sum(ST_X(pos)), sum(ST_Y(pos)) FROM reports;
-- count,sum,sum,sum
-- 1212,731442,14370.5,62310.7

SELECT id, day, pos FROM reports ORDER BY pos <-> ST_Point(13.91, 52.91) LIMIT 2;
-- id,day,pos
-- 1199,2026-01-31,POINT(13.9 52.9)
-- 1198,2026-01-31,POINT(13.8 52.9)

SELECT * FROM by_region;
-- region,n
-- west,1
-- ,1211

SELECT * FROM listed;
-- n,kind
-- 0,bus
-- 9,tram
-- 9,taxi
-- 20,bus
-- 21,

SELECT size, hll_cardinality(numbers) AS numbers, hll_cardinality(names) AS names FROM sketches;
-- size,numbers,names
-- 5,5,5
-- 500,527,499

SELECT * FROM totals;
-- k,n,words,x,d,spread,span,least,latest,is_high,all_d,times
-- 1,2,2,1e+100,0.25,7.071067811865475e+99,02:00:00,a,1,true,"{0.25,NULL}",2
-- 2,2,1,-1e+100,-1.5,7.071067811865475e+99,04:00:00,b,0.5,false,"{1.00,-4.00}",2
-- ,4,2,1.5,-0.9166666666666666,8.164965809277261e+99,06:00:00,a,0.5,true,"{0.25,NULL,1.00,-4.00}",4
