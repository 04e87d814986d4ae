#pragma once

#include <string>
#include <string_view>

#include <roster/format/detail/host_words.hpp>

// What the titles of columns mean, and the words in a column of states.
namespace roster::detail {

struct column_title {
  /// Those that hold hosts come first, and the earlier is the better place to reach a host at.
  enum class holds : unsigned char {
    private_ip,
    ip,
    public_ip,
    dns_name,
    host,
    name,
    machine,
    port,
    slots,
    zone,
    state,
    role,
    rank,
    other,
    unknown,
  };

  holds content = holds::unknown;
  /// Whether no real host is likely to be called so. Some are called `node` or `server`.
  bool sure = false;

  bool names_hosts() const { return content <= holds::machine; }
  bool is_known() const { return content != holds::unknown; }
};

inline column_title title_of(std::string_view cell) {
  using holds = column_title::holds;
  struct meaning {
    holds content;
    std::string_view titles;
  };
  constexpr meaning meanings[] = {
      {holds::private_ip,
       "internalip internalips internaladdress internalipaddress privateip privateips privateipv4 "
       "privateaddress privateipaddress privateipaddresses privateipv4address networkip podip"},
      {holds::ip,
       "ip ips ipv4 ipv6 ipaddr ipaddress ipaddresses ipv4address ipv6address addr address "
       "addresses hostip hostaddress nodeip nodeaddr nodeaddress ansiblehost endpoint hostport"},
      {holds::public_ip,
       "externalip externalips externaladdress publicip publicips publicipv4 publicaddress "
       "publicipaddress publicipaddresses publicipv4address natip"},
      {holds::dns_name, "fqdn dnsname dnshostname privatednsname privatedns"},
      {holds::host,
       "host hosts hostname hostnames hostlist hostfile nodelist nodename nodenames "
       "computername servername machinename nodehost"},
      {holds::name, "name names instancename vmname podname"},
      {holds::machine,
       "node server machine instance vm computer pod nodes servers machines "
       "instances vms computers pods workers members peers"},
      {holds::port, "port"},
      {holds::slots, "slots"},
      {holds::zone, "zone availabilityzone az"},
      {holds::state, "status state powerstate instancestate phase"},
      {holds::role, "role job tasktype"},
      {holds::rank, "rank noderank"},
      {holds::other,
       "id index instanceid type instancetype machinetype region location site rack "
       "gpu gpus cpu cpus cores memory ram os user owner group notes note comment "
       "description age roles partition mac count"},
  };
  if (cell.size() > 64) return {};
  const std::string word = folded(cell);
  for (const meaning& each : meanings) {
    if (!is_one_of(word, each.titles)) continue;
    return {each.content, each.content != holds::machine || ends_with(word, "s")};
  }
  return {};
}

/// Whether a machine in this state could not take part in a job now.
inline bool is_down_state(std::string_view cell) {
  std::string word = folded(cell.substr(0, cell.find(',')));
  if (starts_with(word, "vm")) word.erase(0, 2);
  return is_one_of(word,
                   "terminated terminating stopped stopping suspended suspending staging starting "
                   "provisioning pending repairing shuttingdown shutoff deallocated deallocating "
                   "off poweredoff offline down drain drained notready failed error completed "
                   "succeeded evicted crashloopbackoff containercreating imagepullbackoff");
}

inline bool is_state(std::string_view cell) {
  return is_down_state(cell) ||
         is_one_of(folded(cell), "running vmrunning ready active online up idle ok healthy");
}

}  // namespace roster::detail
