#include <string>
#include <utility>

#include "support/reading.hpp"

BOOST_AUTO_TEST_SUITE(host_tables)

using test::reads;
using test::refuses;

constexpr const char* oak_and_fir = "10.0.0.2=oak 10.0.0.3=fir";

roster::read_options column(std::string which) {
  return {{}, {}, std::move(which)};
}

BOOST_AUTO_TEST_CASE(a_table_reads_the_same_however_it_was_exported) {
  for (
      const char* text : {
          "name,ip\noak,10.0.0.2\nfir,10.0.0.3\n",
          "IP Address;Host Name\r\n10.0.0.2;oak\r\n;\r\n10.0.0.3;fir\r\n;\r\n",
          "sep=;\nName;IP;Notes\noak;10.0.0.2;a, b\nfir;10.0.0.3;\n",
          "NAME\tIP\noak\t10.0.0.2\n\nfir\t10.0.0.3",
          "name\t\tip\noak\t\t10.0.0.2\nfir\t10.0.0.3",
          "name , ip\n oak , 10.0.0.2 \n fir , 10.0.0.3 # spare",
          "#TYPE System.Object\n\"Name\",\"IPAddress\"\n\"oak\",\"10.0.0.2\"\n\"fir\",\"10.0.0.3\"",
          "name,notes,ip\noak,\"rack #1, \"\"top\"\"\n# shelf\",10.0.0.2\nfir,24\" screen,10.0.0.3",
          ",name,ip\n0,oak,10.0.0.2\n1,fir,10.0.0.3",
          "List of hosts,,\nExported 2026-01-05,,\n,,\nname,ip,\noak,10.0.0.2,\nfir,10.0.0.3,",
          "Hosts\n\nname,ip\noak,10.0.0.2\nname,ip\nfir,10.0.0.3",
          "name,public_ip,private_ip\noak,192.0.2.2,10.0.0.2\nfir,192.0.2.3,10.0.0.3",
          "name ip\noak 10.0.0.2\nfir 10.0.0.3",
          "```\n| Name | IP |\n|:--|--:|\n| oak | 10.0.0.2 |\n| fir | 10.0.0.3 |\n```",
          " name |    ip\n------+----------\n oak  | 10.0.0.2\n fir  | 10.0.0.3\n(2 rows)",
          "\nName IPAddress\n---- ---------\noak  10.0.0.2\nfir  10.0.0.3\n\n",
          "Host Name   IP Address\noak         10.0.0.2\nfir         10.0.0.3",
          "  name        ip\n0  oak  10.0.0.2\n1  fir  10.0.0.3",
          " Id   Name   IP\n--------------------\n 1    oak    10.0.0.2/24\n -    fir    10.0.0.3",
          "name,notes,ip\noak,data in /* // old,10.0.0.2\nfir,/var/*/,10.0.0.3",
          ("-------------------\n|DescribeInstances|\n+------+----------+\n| Name |PrivateIp |\n"
           "+------+----------+\n|  oak | 10.0.0.2 |\n|  fir | 10.0.0.3 |\n+------+----------+"),
          ("┌──────┬─────────────┐\n│ NAME │ INTERNAL_IP │\n├──────┼─────────────┤\n"
           "│ oak  │ 10.0.0.2    │\n│ fir  │ 10.0.0.3    │\n└──────┴─────────────┘"),
      }) {
    reads(text, oak_and_fir);
  }
}

BOOST_AUTO_TEST_CASE(lined_up_cells_may_be_empty_or_hold_spaces) {
  reads(
      "NAME  ZONE           MACHINE_TYPE             PREEMPTIBLE  INTERNAL_IP  EXTERNAL_IP  "
      "STATUS\n"
      "oak   us-central1-a  custom (2 vCPU, 4 GiB)                10.0.0.2     192.0.2.2    "
      "RUNNING\n"
      "fir   us-central1-a  e2-small                 true         10.0.0.3                  "
      "RUNNING\n",
      oak_and_fir);
  reads(
      "NAME   READY   STATUS    RESTARTS     AGE   IP         NODE   NOMINATED NODE   READINESS "
      "GATES\n"
      "oak    1/1     Running   1 (5m ago)   9m    10.0.0.2   n1     <none>           <none>\n"
      "fir    1/1     Running   2 (1m ago)   9m    10.0.0.3   n2     <none>           <none>\n",
      oak_and_fir);
  reads("name  site     ip\noak   Zürich   10.0.0.2\nfir   Genève   10.0.0.3", oak_and_fir);
}

BOOST_AUTO_TEST_CASE(other_columns_give_ports_slots_and_zones) {
  reads("host,port\noak,7000\nfir,7001.0\nelm,\n::1,9000", "oak:7000 fir:7001 elm [::1]:9000");
  reads("node,slots\noak,2\nfir,1", "oak oak:2223 fir");
  const char* vms = "name,zone,status\nw-0,us-central1-a,RUNNING\nw-1,us-central1-b,RUNNING";
  reads(vms, "w-0 w-1");
  BOOST_TEST(test::must(roster::format::hosts{}.read(vms)).members().at(1).zone == "us-central1-b");
}

BOOST_AUTO_TEST_CASE(a_machine_that_is_not_running_is_pending) {
  const char* text = "name,ip,status\noak,10.0.0.2,RUNNING\nelm,,TERMINATED\nfir,10.0.0.3,RUNNING";
  reads(text, oak_and_fir, {"line 3", "elm", "TERMINATED"});
  BOOST_TEST(test::must(roster::format::hosts{}.read(text)).pending().at(0).name == "elm");
  test::fails(roster::format::hosts{}.read("name,state\noak,stopped"), roster::errc::not_ready);
}

BOOST_AUTO_TEST_CASE(one_title_is_passed_over_with_a_note) {
  for (const char* text : {"hostname\noak\nfir", "\"Name\"\n\"oak\"\n\"fir\"", "NODE\noak\nfir",
                           "Host Name,\noak,\nfir,", "Hosts:\noak\nfir", "Name\n----\noak\nfir",
                           "  hosts (2):\n    oak\n    fir", "List of GPU nodes\n\noak\nfir",
                           "Rack seven\nhostname\noak\nfir", "| host |\n|---|\n| oak |\n| fir |"}) {
    reads(text, "oak fir", {"is read as a title", "with its port"});
  }
  reads("hostname\noak\nfir", "oak fir", {}, column("hostname"));
  reads("hostname\noak\nfir", "oak fir", {}, column("1"));
}

BOOST_AUTO_TEST_CASE(a_host_may_be_called_as_a_title_is) {
  reads("hostname:2222\noak", "hostname oak");
  reads("server\nclient1\nclient2", "server client1 client2", {"line 1", "read_options::column"});
  reads("server,\n10.0.0.2", "server 10.0.0.2", {"is read as a host"});
  reads("server\nclient1", "client1", {}, column("server"));
  reads("host\nhost\nfir", "host host:2223 fir", {"is read as a host"});
  reads("fir\nhostname\noak", "fir hostname oak", {"line 2", "is read as a host"});
  reads("node,fir\nelm,ash", "node fir elm ash", {"is read as a host"});
  for (const char* table :
       {"NODE  GPU   RACK\nn1    a100  r1\nn2    h100  r2", "node\tgpu\nn1\ta100\nn2\th100",
        "| node | gpu |\n|---|---|\n| n1 | a100 |\n| n2 | h100 |",
        "Server,Location\nn1,New York\nn2,Paris"}) {
    reads(table, "n1 n2");
  }
  reads("name,ip\noak,10.0.0.2", "name ip oak 10.0.0.2", {},
        {{}, {}, {}, roster::host_dialect::list});
}

BOOST_AUTO_TEST_CASE(a_table_without_titles_needs_a_column) {
  for (const char* text :
       {"oak,10.0.0.2\nfir,10.0.0.3", "oak;10.0.0.2\nfir;10.0.0.3", "oak 10.0.0.2\nfir 10.0.0.3",
        "oak\t10.0.0.2\nfir\t10.0.0.3", "192.0.2.2,10.0.0.2\n192.0.2.3,10.0.0.3",
        "\"oak\",\"10.0.0.2\"\n\"fir\",\"10.0.0.3\"", "7,10.0.0.2\n8,10.0.0.3"}) {
    refuses(text, {"looks like a table", "read_options::column"});
    reads(text, "10.0.0.2 10.0.0.3", {}, column("2"));
  }
  for (const char* text : {"oak,RUNNING\nfir,RUNNING", "oak,us-east1-b\nfir,europe-west4-a",
                           "oak,oak.example.com\nfir,fir.example.com", "oak,7000\nfir,7001"}) {
    refuses(text, {"looks like a table"});
    reads(text, "oak fir", {}, column("1"));
  }
  refuses("10.0.0.2 RUNNING\n10.0.0.3 STOPPED", {"looks like a table"});
  reads("a,10.0.0.2,b\nc,10.0.0.3,10.0.0.4", "a 10.0.0.2 b c 10.0.0.3 10.0.0.4",
        {"may be a table"});
  reads("oak,east\nfir,east", "oak east fir east:2223", {"may be a table", "read_options::column"});
}

BOOST_AUTO_TEST_CASE(unknown_titles_need_a_column) {
  const char* text = "Rechner;Adresse\noak;10.0.0.2\nfir;10.0.0.3";
  refuses(text, {"looks like a table"});
  reads(text, "oak fir", {}, column("rechner"));
  reads(text, "10.0.0.2 10.0.0.3", {"line 1", "title"}, column("2"));
  reads("Box  Fast Link\noak  10.0.0.2\nfir  10.0.0.3", "10.0.0.2 10.0.0.3", {},
        column("Fast Link"));
}

BOOST_AUTO_TEST_CASE(a_chosen_column_wins) {
  const char* text = "name,ip,ib\noak,10.0.0.2,10.1.0.2\nfir,10.0.0.3,10.1.0.3";
  reads(text, "10.1.0.2=oak 10.1.0.3=fir", {}, column("IB"));
  reads(text, "oak fir", {}, column("1"));
  refuses(text, {"no column has the title \"eth\"", "\"ib\""}, column("eth"));
  refuses(text, {"line 2", "column 4"}, column("4"));
  refuses(text, {"from 1"}, column("0"));
  refuses("oak\nfir", {"no row has the title"}, column("ip"));
}

BOOST_AUTO_TEST_CASE(several_hosts_on_each_line_are_still_a_list) {
  reads("oak,fir\nelm,ash", "oak fir elm ash");
  reads("oak;fir\nelm;ash", "oak fir elm ash");
  reads("n1,n2\nn3,n4", "n1 n2 n3 n4");
  reads("10.0.0.1,10.0.0.2\n10.0.0.3,10.0.0.4", "10.0.0.1 10.0.0.2 10.0.0.3 10.0.0.4");
  reads("oak,oak\nfir,fir", "oak oak:2223 fir fir:2223");
  reads("oak,10.0.0.2", "oak 10.0.0.2");
  reads("oak:7000,10.0.0.2:7000\nfir:7000,10.0.0.3:7000",
        "oak:7000 10.0.0.2:7000 fir:7000 10.0.0.3:7000");
  reads("oak# /* old\nfir#x // y", "oak fir");
  reads("oak  # the first host\nfir  # name, ip", "oak fir");
}

BOOST_AUTO_TEST_CASE(a_broken_table_gives_no_ranks) {
  refuses("name,ip\n", {"no rows"});
  refuses("hostname\n", {"title"});
  refuses("name,ip\noak,10.0.0.2\nfir,\nelm,10.0.0.4", {"line 3", "no host"});
  refuses("name,ip\noak,10.0.0.2\nfir,#N/A", {"line 3", "missing value"});
  refuses("name,notes,host\noak,new,fast,oak-ib", {"line 2", "4 cells"});
  refuses("fir,10.0.0.3\nname,ip\noak,10.0.0.2", {"line 1", "line 2"});
  refuses("name,ip,address\noak,10.0.0.2,10.1.0.2", {"which one column", "read_options::column"});
  refuses("name,ip\n\"oak,10.0.0.2\nfir,10.0.0.3", {"line 2", "quote"});
  test::fails(roster::format::hosts{}.read("name,ip\n" + std::string(70'000, 'a') + ",10.0.0.2"),
              roster::errc::limit_exceeded, {"line 2"});
}

BOOST_AUTO_TEST_CASE(what_a_table_says_beyond_a_list_gets_a_warning) {
  reads("host,role\noak,worker\nelm,ps", "oak elm", {"line 3", "\"ps\""});
  reads("rank,host\n1,fir\n0,oak", "fir oak", {"line 3", "sort"});
  reads("NODELIST  PARTITION\noak       a\noak       b", "oak oak:2223", {"line 3", "second row"});
}

BOOST_AUTO_TEST_CASE(a_title_that_is_not_in_the_dictionary_is_never_silently_a_host) {
  for (const std::string title :
       {"worker_ip", "Fast IP", "status.podIP", "EXEC_HOST", "PublicDnsName", "Result\n------"}) {
    reads(title + "\n10.0.0.2\n10.0.0.3", "10.0.0.2 10.0.0.3", {"title"});
  }
  reads("------------\n| Describe |\n+----------+\n| 10.0.0.2 |\n+----------+", "10.0.0.2",
        {"title"});
  reads("box\n10.0.0.2", "box 10.0.0.2", {"if it is a title"});
  reads("InstanceId\ni-1", "InstanceId i-1", {"if it is a title"});
  reads("node_id,gpu_type\nn1,a100", "node_id gpu_type n1 a100", {"if it is a title"});
  reads("worker,rack\noak,east", "worker rack oak east", {"if it is a title"});
  reads(",host\n0,oak\n1,fir", "oak fir");
}

BOOST_AUTO_TEST_CASE(hosts_that_fold_to_a_title_stay_hosts) {
  reads("node-s\nnode-t", "node-s node-t");
  reads("gpu-host\ncpu-host", "gpu-host cpu-host");
  reads("ml_host\nml_worker", "ml_host ml_worker", {"is read as a host"});
  reads("head,node,gpu\nn1,n2,n3", "head node gpu n1 n2 n3", {"is read as a host"});
  reads("workstation,server,gpu", "workstation server gpu");
}

BOOST_AUTO_TEST_CASE(a_row_may_say_more_than_roster_can_use) {
  reads(
      "Name  State    IPv4\noak   Running  10.0.0.2\n               10.1.0.2\nfir   Running  "
      "10.0.0.3",
      oak_and_fir, {"line 3", "another address"});
  reads(" Id   Name   State\n--------------------\n 1    oak    running\n -    fir    shut off",
        "oak", {"shut off"});
  reads("name,status\noak,Up 2 minutes\nfir,Saved", "oak fir", {"line 3", "Saved"});
  reads("10.0.0.2\ti-1\trunning\n10.0.0.3\ti-2\tstopped", "10.0.0.2", {"stopped"}, column("1"));
  reads("host,port\noak,22", "oak:22", {"ssh"});
  reads("host,grpc_port\noak,7000", "oak", {"grpc_port"});
  reads("hostname  mgmt_ip\noak       10.9.0.2", "oak", {"mgmt_ip", "read_options::column"});
  reads("host,type\noak,worker\nfir,ps", "oak fir", {"\"ps\""});
  reads("NAME   NODELIST(REASON)\ntrain  n[1-2]", "n1=train n2=train");
  refuses("oak,us-central1-a,RUNNING", {"looks like a table"});
}

BOOST_AUTO_TEST_SUITE_END()
